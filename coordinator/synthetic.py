"""Made-up records for the demo. No row describes a real incident, place or person."""

import csv
from pathlib import Path
from random import Random

# An offence, how often it occurs in the north and in the south, and where and when it tends to.
_OFFENCES = {
    "shoplifting": (22, 18, "store", "afternoon"),
    "burglary": (20, 16, "residence", "morning"),
    "car theft": (14, 20, "car park", "night"),
    "assault": (14, 14, "bar", "night"),
    "vandalism": (12, 12, "street", "evening"),
    "fraud": (8, 10, "online", "afternoon"),
    "bicycle theft": (10, 10, "station", "morning"),
}
_PREMISES = ["store", "residence", "car park", "bar", "street", "station", "school"]
_TIMES = ["morning", "afternoon", "evening", "night"]
INCIDENT_COLUMNS = ["offence", "premise", "time", "day", "outcome"]


def write_incidents(path: Path, *, north: bool) -> None:
    """Two departments see much the same, except that only the north's bicycles vanish at the station."""
    random = Random(north)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["synthetic_id", *INCIDENT_COLUMNS])
        weights = [in_north if north else in_south for in_north, in_south, *_ in _OFFENCES.values()]
        for number, offence in enumerate(random.choices(list(_OFFENCES), weights, k=9000 if north else 12000)):
            *_, premise, time = _OFFENCES[offence]
            if offence == "bicycle theft" and not north:
                premise = "school"
            premise = premise if random.random() < 0.75 else random.choice(_PREMISES)
            time = time if random.random() < 0.6 else random.choice(_TIMES)
            day = "weekend" if random.random() < (0.75 if premise == "bar" else 0.27) else "weekday"
            outcome = "arrest" if random.random() < (0.7 if offence in ("shoplifting", "assault") else 0.15) else "open"
            writer.writerow([f"S{number}", offence, premise, time, day, outcome])
