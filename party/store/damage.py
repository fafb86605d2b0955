"""A stored file that is not as it was written."""

from pathlib import Path

from comine.errors import StudyError
from comine.v1.study_pb2 import Failure


class DamagedError(StudyError):
    """Its text names the file and the remedy, for the operator. Others are told only the kind of failure."""

    def __init__(self, path: Path, symptom: str, remedy: str) -> None:
        super().__init__(Failure.FAILURE_DAMAGED, f"a stored file is damaged: {path} {symptom}; {remedy}")

    def __str__(self) -> str:
        return self.detail
