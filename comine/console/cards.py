"""What both roles do with cards."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from comine.console.terminal import answer, answer_rows, confirm, say
from comine.errors import InputError, SiteError

if TYPE_CHECKING:
    from comine.transport.diagnosis import Check
    from comine.transport.identity import Card
    from comine.transport.keyring import Keyring


def trust_cards(keyring: "Keyring", paths: Sequence[Path], yes: bool, as_json: bool) -> list[dict[str, str]]:
    """Pin the cards once all of them are read, checked and confirmed. Returns what was pinned, for the audit log."""
    cards = [card for path in paths for card in _cards_at(path, keyring)]
    for place, card in enumerate(cards):
        keyring.check_new(card, beside=cards[:place])
    account = "\n".join([*map(str, cards), "Compare each fingerprint with its owner, by phone or in person."])
    confirm(account, "Trust these cards?", yes)
    for card in cards:
        keyring.trust(card)
    trusted = [{"name": card.name, "role": card.role, "fingerprint": card.fingerprint} for card in cards]
    answer(as_json, trusted, f"Trusted {', '.join(card.name for card in cards)}.")
    return trusted


def _cards_at(path: Path, keyring: "Keyring") -> list["Card"]:
    """A folder may hold everyone's cards, so those that this role has no use for are passed over."""
    from comine.transport.identity import Card

    if not path.is_dir():
        return [Card.read(path)]
    own = keyring.card
    files = [file for file in sorted(path.iterdir()) if file.suffix.lower() == ".card" and file.name[0] != "."]
    others = [card for card in map(Card.read, files) if card.fingerprint != own.fingerprint]
    cards = [card for card in others if "site" in (own.role, card.role)]
    if not cards:
        raise InputError(f"{path} holds no card of a partner; their names end in .card")
    return cards


def announce_card(keyring: "Keyring", as_json: bool) -> None:
    """Only the card's path goes to standard output, so that a script can pass it on."""
    card = keyring.card
    say(str(card), aside=True)
    path = str(keyring.card_path)
    answer(as_json, {"card": path, "fingerprint": card.fingerprint}, path)


def renew_card(keyring: "Keyring", finish: bool, as_json: bool) -> None:
    if finish:
        keyring.finish_renewal()
    else:
        keyring.begin_renewal()
        say("Have everyone who trusts you run `trust` on this card, then run `renew --finish`.", aside=True)
    announce_card(keyring, as_json)


def report_checks(checks: Sequence["Check"], as_json: bool) -> None:
    """Show every check, then raise SiteError if any failed."""
    answer_rows(as_json, [check._asdict() for check in checks], if_none="")
    if failed := [check.name for check in checks if check.failed]:
        raise SiteError(f"the check failed for {', '.join(failed)}")
