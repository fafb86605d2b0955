"""Studies to and from their protobuf messages. Whatever comes in is checked here."""

from typing import Any

from comine.errors import InputError
from comine.study.definition import Participant, Study
from comine.study.kinds import KINDS, Kind
from comine.study.options import Options
from comine.study.schema import Schema
from comine.v1 import result_pb2, study_pb2


def word(enum_name: str) -> str:
    """`KEEP_CLOSED` is "closed"."""
    return enum_name.partition("_")[2].lower().replace("_", " ")


def _enum_word(field: Any, number: int) -> str:
    value = field.enum_type.values_by_number.get(number)
    return word(value.name) if value else str(number)


def _enum_name(field_name: str, value: str) -> str:
    return f"{field_name}_{value}".upper()


def encode_kind(kind: Kind) -> study_pb2.Kind.ValueType:
    return study_pb2.Kind.Value(_enum_name("kind", kind))


def decode_kind(message: study_pb2.Schema | result_pb2.Findings) -> Kind:
    kind = _enum_word(message.DESCRIPTOR.fields_by_name["kind"], message.kind)
    if kind not in KINDS:
        raise InputError(f"unknown kind of data: {kind}")
    return kind


def encode_schema(schema: Schema) -> study_pb2.Schema:
    fields: dict[str, Any] = schema._asdict() | {"kind": encode_kind(schema.kind)}
    return study_pb2.Schema(**fields)


def decode_schema(message: study_pb2.Schema) -> Schema:
    directed = message.directed if message.HasField("directed") else None
    return Schema(
        decode_kind(message), tuple(message.columns), directed, message.people, message.molecules, message.classes
    )


def encode_study(study: Study) -> study_pb2.Study:
    fields = study_pb2.Options.DESCRIPTOR.fields_by_name
    options: dict[str, Any] = {}
    for name, value in study.options.plain().items():
        options[name] = _enum_name(name, value) if fields[name].enum_type else value
    return study_pb2.Study(
        id=study.id,
        analyst=study.analyst,
        sites=[study_pb2.Participant(**site._asdict()) for site in study.sites],
        options=study_pb2.Options(**options),
        schema=encode_schema(study.schema),
    )


def decode_study(message: study_pb2.Study) -> Study:
    _refuse_unknown_fields(message)
    options: dict[str, Any] = {}
    for field, value in message.options.ListFields():
        options[field.name] = _enum_word(field, value) if field.enum_type else value
    sites = tuple(Participant(site.fingerprint, site.dataset) for site in message.sites)
    return Study(message.id, message.analyst, sites, Options(**options), decode_schema(message.schema))


def _refuse_unknown_fields(message: study_pb2.Study) -> None:
    """Protobuf passes over what it does not know, and a site would then answer another question than was asked."""
    known = study_pb2.Study()
    known.CopyFrom(message)
    known.DiscardUnknownFields()
    if known.ByteSize() != message.ByteSize():
        raise InputError("the study has an option that this version of comine does not know")
