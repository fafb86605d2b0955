"""Made-up records for the demo. No row describes a real incident, place or person."""

import csv
from itertools import pairwise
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
_INCIDENTS = {"south": 12000, "north": 9000, "east": 4000, "west": 2000}


def write_incidents(path: Path, site: str) -> None:
    """The departments see much the same, except that only the north's bicycles vanish at the station."""
    north = site == "north"
    random = Random(list(_INCIDENTS).index(site))
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["synthetic_id", *INCIDENT_COLUMNS])
        weights = [in_north if north else in_south for in_north, in_south, *_ in _OFFENCES.values()]
        for number, offence in enumerate(random.choices(list(_OFFENCES), weights, k=_INCIDENTS[site])):
            *_, premise, time = _OFFENCES[offence]
            if offence == "bicycle theft" and not north:
                premise = "school"
            premise = premise if random.random() < 0.75 else random.choice(_PREMISES)
            time = time if random.random() < 0.6 else random.choice(_TIMES)
            day = "weekend" if random.random() < (0.75 if premise == "bar" else 0.27) else "weekday"
            outcome = "arrest" if random.random() < (0.7 if offence in ("shoplifting", "assault") else 0.15) else "open"
            writer.writerow([f"S{number}", offence, premise, time, day, outcome])


def incident_labels() -> list[str]:
    values = [list(_OFFENCES), [*_PREMISES, "online"], _TIMES, ["weekday", "weekend"], ["arrest", "open"]]
    return [f"{column}={value}" for column, own in zip(INCIDENT_COLUMNS, values, strict=True) for value in own]


# The steps that can follow each step of a stay, with their weights.
_NEXT_STEPS = {
    "arrival": {"triage": 1},
    "triage": {"blood test": 5, "x-ray": 3, "discharge": 1},
    "blood test": {"ward": 4, "scan": 3, "blood test": 1, "discharge": 2},
    "x-ray": {"cast": 5, "surgery": 2, "discharge": 1},
    "scan": {"surgery": 3, "ward": 3},
    "cast": {"discharge": 1},
    "surgery": {"recovery": 1},
    "recovery": {"ward": 1},
    "ward": {"discharge": 5, "blood test": 2},
}


def write_pathways(path: Path, *, north: bool) -> None:
    """A directed graph for each stay, with an edge where one step directly follows another."""
    random = Random(2 + north)
    with path.open("w") as file:
        file.write("# Synthetic care pathways\n")
        for stay in range(15000 if north else 10000):
            steps = ["arrival"]
            while choices := _NEXT_STEPS.get(steps[-1]):
                steps += random.choices(list(choices), list(choices.values()))
            numbers = {step: number for number, step in enumerate(dict.fromkeys(steps))}
            file.write(f"t # {stay}\n")
            file.writelines(f"v {number} {step}\n" for step, number in numbers.items())
            file.writelines(f"e {numbers[step]} {numbers[following]}\n" for step, following in pairwise(steps))


def write_patients(path: Path, *, north: bool) -> None:
    """The north has far more pain and far more flu, which are not linked. Diabetes and metformin are."""
    random = Random(4 + north)
    pain, flu = (0.7, 0.7) if north else (0.05, 0.05)
    with path.open("w") as file:
        for _ in range(3000 if north else 9000):
            diabetic = random.random() < 0.12
            chances = {"chronic-pain": pain, "flu": flu, "asthma": 0.1, "metformin": 0.75 if diabetic else 0.01}
            items = [item for item, chance in chances.items() if random.random() < chance]
            if diabetic:
                items.append("diabetes")
            file.write(" ".join(items or ["check-up"]) + "\n")
