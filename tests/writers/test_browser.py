"""The report's tables in a real browser."""

import numpy as np
import pytest
from awkward import AWKWARD, awkward_itemsets
from harness import analyst_result, views

import comine
from comine.results.result import Result

PHONE = {"width": 390, "height": 800}
PAPER = {"width": 688, "height": 1000}  # A4 within the page's margins

HOURS = [["hour=1", "theft"]] * 12 + [["hour=12", "fraud", "bank"]] * 3 + [["hour=12", "theft"]] * 2


def random_baskets(items, size=400):
    random = np.random.default_rng(1)
    names = np.array([f"item{number:02}" for number in range(items)])
    rates = np.linspace(0.5, 0.9, items)
    return [names.tolist()] + [names[random.random(items) < rates].tolist() for _ in range(size)]


def column(page, part, heading):
    return page.locator(f"#{part} td[data-heading='{heading}'] > span").all_inner_texts()


def shapes(page, part):
    return [" ".join(text.split()) for text in page.locator(f"#{part} td:first-child").all_inner_texts()]


def tally(page, part):
    return page.locator(f"#{part} output").inner_text()


def fill(page, part, **values):
    for name, value in values.items():
        page.locator(f"#{part} [name={name}]").fill(value)


def sort(page, part, name):
    page.locator(f"#{part} th[data-column={name}] button").click()


@pytest.fixture(scope="module")
def verified():
    """A site's own rules, with long labels, every figure, and more than a page of each verdict."""
    here = [
        [f"diagnosis={item} of long standing, not otherwise specified" for item in row] for row in random_baskets(6)
    ]
    view, _ = views(
        here, [row[1:] for row in here], mode="verify", list_size=512, min_support="0.15", min_confidence="0.6"
    )
    return Result(view.study.options, view.outcome.own)


def test_rules_sort_and_filter(show):
    page = show(comine.mine(HOURS, min_count=2, min_confidence="0.3", max_size=2))
    for expected in (["12", "12", *["3"] * 6, "2"], ["2", *["3"] * 6, "12", "12"]):
        sort(page, "rules", "count")
        assert column(page, "rules", "count") == expected
    fill(page, "rules", words="BANK fra")
    assert sorted(shapes(page, "rules")) == ["bank → fraud", "fraud → bank"]
    assert "Rows 1 to 2 of 2 that match (search “BANK fra”)" in tally(page, "rules")
    fill(page, "rules", words="chance")
    assert shapes(page, "rules") == ["hour=12 → theft less than chance"]


def test_an_item_and_its_side_can_be_picked_exactly(show):
    page = show(comine.mine(HOURS, min_count=2, min_confidence="0.3", max_size=2))
    for name in ("words", "any"):
        fill(page, "rules", **{name: "hour=1"})
        assert shapes(page, "rules") == ["hour=1 → theft", "theft → hour=1"]
        fill(page, "rules", **{name: ""})
    fill(page, "rules", antecedent="HOUR", consequent="theft")
    assert shapes(page, "rules") == ["hour=1 → theft", "hour=12 → theft less than chance"]
    fill(page, "rules", consequent="ba")
    assert page.locator("#rules-consequent option").all_text_contents() == ["bank"]
    assert "Pick a whole name" in tally(page, "rules")


def test_after_back_the_filter_and_the_rows_agree(show):
    page = show(comine.mine(HOURS, min_count=2))
    everything = shapes(page, "patterns")
    fill(page, "patterns", words="bank")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("[aria-busy=true]", state="detached")
    word = page.locator("#patterns [name=words]").input_value()
    assert shapes(page, "patterns") == [shape for shape in everything if word in shape]


def test_search_and_sort_cover_100_000_rows(show):
    result = comine.mine(random_baskets(17), min_count=1, best=100_000)
    rows = list(result.patterns)
    page = show(result)
    assert "Rows 1 to 20 of 100,000." in tally(page, "patterns")
    assert not page.locator(".notice:visible").count()

    fill(page, "patterns", words="item00 item01", any="item02")
    matching = [row for row in rows if row.items[:3] == ("item00", "item01", "item02")]
    assert f"of {len(matching):,} that match" in tally(page, "patterns")
    page.locator("#patterns [name=next]").click()
    assert shapes(page, "patterns") == [" ".join(row.items) for row in matching[20:40]]

    for _ in range(2):
        sort(page, "patterns", "count")
    rarest = sorted(matching, key=lambda row: row.count)[:20]
    assert shapes(page, "patterns") == [" ".join(row.items) for row in rarest]
    assert page.locator("#patterns tbody tr").first.bounding_box()["y"] >= 0


def test_a_larger_result_keeps_the_best_by_each_figure_and_says_that_it_is_a_part(show):
    result = comine.mine(random_baskets(11), min_count=1, min_confidence="0.001")
    page = show(result)
    assert "This covers only 100,000 of the result's 173,052." in tally(page, "rules")
    assert "rules.csv has them all" in page.locator("#rules .notice:visible").inner_text()
    measures = result.rule_listing.measures(result.rule_listing.positions)
    for name, spell in (("lift", "{:.2f}"), ("count", "{}")):
        sort(page, "rules", name)
        assert column(page, "rules", name) == [spell.format(value) for value in np.sort(measures[name])[::-1][:20]]


def test_every_failing_rule_can_be_listed(show, verified):
    failing = sum(rule.verdict == "fails" for rule in verified.rules)
    page = show(verified)
    page.locator("#rules [name=verdict]").select_option("fails")
    page.locator("#rules .pager select").select_option("500")
    assert 20 < failing < len(verified.rules)
    assert column(page, "rules", "verdict") == ["fails"] * failing


def test_without_figures_rules_are_grouped_and_folded(show):
    rows = [["a", "b", "z"]] * 4 + [["c", "z"]] * 4 + [["a", "z"], ["b", "z"]] * 4
    page = show(analyst_result(rows, rows, min_count=2, min_confidence="0.9"))
    assert "--reveal bands" in page.locator("#outcomes").inner_text()
    page.locator("#outcomes a").click()
    assert sorted(shapes(page, "rules")) == ["a → z", "b → z", "c → z"]
    assert "(leads to “z”)" in tally(page, "rules")
    page.get_by_label("Show the folded rules too").check()
    assert shapes(page, "rules")[3:] == ["a b → z"]


def test_a_release_shows_intervals(show):
    result = comine.mine([["a", "b"]] * 3000 + [["a"]] * 1000, min_support="0.5", min_confidence="0.5", epsilon=1)
    rule = result.rules[0]
    assert show(result).locator("#rules tbody tr").first.locator("small").all_inner_texts()[::2] == [
        f"({rule.count_low:,} to {rule.count_high:,})",
        f"({rule.lift_low:.2f} to {rule.lift_high:.2f})",
    ]


def test_bands_sort_by_their_values(show):
    page = show(analyst_result(HOURS, HOURS, min_count=2, max_size=1, reveal="bands"))
    for _ in range(2):
        sort(page, "patterns", "support")
    assert column(page, "patterns", "support") == ["15% to 20%", "15% to 20%", "20% to 30%", "70% to 90%", "70% to 90%"]


def test_awkward_labels_show_as_text(show):
    page = show(awkward_itemsets())
    page.locator("#patterns .pager select").select_option("100")
    assert set(page.locator("#patterns .label").all_text_contents()) == {*AWKWARD, "~plain"}
    fill(page, "rules", antecedent=AWKWARD[0])
    assert shapes(page, "rules") == [f"{AWKWARD[0]} → ~plain"]


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_on_a_phone_a_rule_is_seen_with_its_verdict(show, verified):
    page = show(verified)
    page.set_viewport_size(PHONE)
    assert not overflows(page)
    row = page.locator("#rules tbody tr").first
    verdict = row.locator("[data-heading=verdict]").bounding_box()
    assert verdict["x"] + verdict["width"] <= PHONE["width"]
    assert row.bounding_box()["height"] < PHONE["height"]
    sort(page, "rules", "verdict")
    assert column(page, "rules", "verdict")[0] == "fails"


def test_on_paper_every_column_fits_and_headings_repeat(show, verified):
    page = show(verified)
    fill(page, "rules", words="item03")
    page.set_viewport_size(PAPER)
    page.emulate_media(media="print")
    assert not overflows(page)
    assert not page.locator("#rules td").evaluate_all("cells => cells.some(td => td.scrollWidth > td.clientWidth)")
    assert page.locator("#rules td").first.bounding_box()["width"] > PAPER["width"] / 4
    # A head is repeated if it is a header group, but without its buttons.
    assert page.locator("#rules thead").evaluate("head => getComputedStyle(head).display") == "table-header-group"
    assert page.locator("#rules th").last.evaluate("th => getComputedStyle(th, '::before').content") == '"verdict"'
    # Backgrounds are not printed, so it takes a border to keep items apart.
    assert page.locator("#rules .label").first.evaluate("label => getComputedStyle(label).borderLeftWidth") == "1px"
    assert "search “item03”" in tally(page, "rules")
