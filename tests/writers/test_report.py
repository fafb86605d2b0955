"""What the report says before any script runs, and what it chooses to hold."""

import html
import re
from datetime import date
from itertools import combinations

import networkx as nx
import numpy as np
import oracles
import pytest
from awkward import AWKWARD, awkward_graphs, awkward_itemsets
from graph_oracle import Classes, collections, records
from harness import analyst_result, baskets, shares, views
from hypothesis import given, settings
from hypothesis import strategies as st

import comine
from comine.results.result import Result
from comine.results.rows import Subgraph
from comine.writers.flow import flowing
from comine.writers.maximal import largest_maximal
from comine.writers.phrases import figure, phrase
from comine.writers.report import render_report, tables
from comine.writers.report.opening import Highlight, highlights
from comine.writers.report.outcomes import by_outcome
from comine.writers.summary import print_summary

# Tea goes with lemon. Caviar always goes with vodka, with a far higher lift, but in two baskets.
SHOP = [["tea", "lemon"]] * 90 + [["tea"]] * 10 + [["bread", "milk"], ["bread"], ["milk"], ["jam"]] * 100
SHOP += [["caviar", "vodka"]] * 2


def words(result):
    page = re.sub(r"(?s)<(script|style).*?</\1>", "", render_report(result, {}))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def rows_under(topic, result):
    return next(highlight.rows for highlight in highlights(result) if highlight.topic == topic)


def test_it_opens_with_the_best_rules():
    result = comine.mine(SHOP, min_count=2, min_confidence="0.4")
    assert rows_under("strongest", result) == list(result.filter(best=8).rules)
    text = words(result)
    assert "Of the records with lemon, 100.0% also have tea. That is 5.02 times as often as by chance." in text
    assert ("caviar, 100.0%" in text, "ranked by how far they exceed" in text) == (False, True)
    assert date.today().strftime("%B %Y") in text


def test_rules_that_could_be_luck_are_not_called_strong():
    text = words(comine.mine([["a", "b"], ["a"], ["b"], ["c"]], min_count=1, min_confidence="0.1"))
    assert ("No rule is surely beyond chance" in text, "The strongest" in text) == (True, False)


def test_a_maximal_pattern_is_not_called_the_commonest():
    assert "The commonest of the patterns that were kept" in words(comine.mine(SHOP, min_count=2, keep="maximal"))


def test_a_rule_that_pooling_makes_is_named_as_such():
    north = [["pain", "flu"]] * 490 + [["pain"], ["flu"]] * 210 + [["well"]] * 90
    result = analyst_result(north, [["well"]] * 3000, min_count=100, min_confidence="0.5", reveal="counts")
    assert rows_under("strongest", result) == []
    assert "That is 4.00 times chance when pooled, but 1.00 within the sites." in words(result)


def test_a_verified_site_is_led_by_what_holds():
    elsewhere = [["tea"], ["lemon"]] * 200 + [["gin", "tonic"]] * 50
    view, _ = views(
        SHOP + [["gin", "tonic"]] * 50, elsewhere, mode="verify", list_size=16, min_count=20, min_confidence="0.8"
    )
    result = Result(view.study.options, view.outcome.own)
    assert [{*rule.antecedent, *rule.consequent} for rule in rows_under("strongest", result)] == [{"gin", "tonic"}]
    assert {rule[:2] for rule in rows_under("failing", result)} == {(("tea",), ("lemon",)), (("lemon",), ("tea",))}


def test_a_contrast_is_led_by_what_points_to_the_class(tmp_path):
    rows = ["ill,yes,north"] * 80 + ["ill,no,north"] * 20 + ["well,yes,north"] * 30 + ["well,no,north"] * 270
    (tmp_path / "t.csv").write_text("\n".join(["state,smokes,town", *rows]))
    data = comine.read(tmp_path / "t.csv", columns=["smokes", "town"], class_column="state")
    text = words(comine.mine(data, target="ill", min_support="0.1"))
    assert "Of the records with smokes=yes, 72.7% are of the class ill." in text
    assert "It is in 80 records of that class (80.0%), and in 30 of the others." in text


def test_named_rows_that_occur_nowhere_are_shown(tmp_path):
    rows = ['{"antecedent": ["unicorn"], "consequent": ["tea"]}', '{"items": ["tea", "unicorn"]}']
    (tmp_path / "named.jsonl").write_text("\n".join(rows))
    text = words(comine.mine(SHOP, patterns=tmp_path / "named.jsonl"))
    assert "The named patterns The commonest come first. tea and unicorn It is in 0 records" in text


def test_without_figures_the_alphabet_does_not_choose_the_opening():
    rows = [[f"item{number:02}"] for number in range(40)]
    shown = rows_under("largest", analyst_result(rows, rows, min_count=2))
    assert max(row.items for row in shown) > ("item20",)


def test_terms_are_explained_and_commands_are_code():
    release = words(comine.mine([["a", "b"]] * 3000, min_support="0.5", min_confidence="0.5", epsilon=1))
    assert ("The smaller ε (epsilon) is" in release, "Floor" in release) == (True, False)
    assert "The smallest group that a site" in words(analyst_result(SHOP, SHOP, floors=(5, 5), min_count=20))
    page = render_report(comine.mine(SHOP, min_count=999), {})
    assert ("<code>comine-party inspect</code>" in page, "`" in page, "<script" in page) == (True, False, False)


@pytest.mark.parametrize("make", [awkward_itemsets, awkward_graphs])
def test_labels_stay_text_in_the_terminal_and_the_report(capsys, make):
    result = make()
    for label in AWKWARD:
        print_summary(result.filter(contains=label))
    printed = capsys.readouterr().out
    assert ("\x1b" in printed, r"\x1b[31mred" in printed, "[bold]x" in printed) == (False, True, True)
    page = render_report(result.filter(contains=AWKWARD[0]), {})
    assert (AWKWARD[0] in page, "&lt;script&gt;" in page) == (False, True)


def test_the_page_grows_with_the_result_only_up_to_a_limit():
    assert len(render_report(comine.mine(SHOP, min_count=2, min_confidence="0.4"), {})) < 50_000
    page = render_report(comine.mine([[f"item {index}" for index in range(20)]], min_count=1), {})
    assert ("Some of the 1,048,575 patterns" in page, len(page) < 1_000_000) == (True, True)


def test_past_the_limit_failing_and_featured_rows_are_kept(monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 100)
    here = [list("abcdefgh")] * 10 + [["y", "z"]] * 5
    view, _ = views(here, here[:10], mode="verify", list_size=260, min_support="0.3")
    listing = Result(view.study.options, view.outcome.own).pattern_listing
    held = [listing.rows[position] for position in tables.Table(listing, []).positions]
    assert (len(listing), len(held)) == (258, 100)
    assert {row.items for row in held if row.verdict == "fails"} == {("y",), ("z",), ("y", "z")}
    assert 254 in tables.Table(listing, [Highlight("largest", listing, np.array([254]))]).positions


@given(baskets, shares.filter(bool))
def test_a_rule_is_folded_if_shorter_ones_lead_to_all_its_consequent(rows, confidence):
    listing = comine.mine(rows, min_count=2, min_confidence=confidence).rule_listing
    rules = [rule[:2] for rule in listing.rows]
    known = set(rules)

    def is_covered(antecedent, consequent):
        parts = [part for size in range(len(antecedent)) for part in combinations(antecedent, size + 1)]
        others = [{(part, (item,)) for part in parts} - {(antecedent, consequent)} for item in consequent]
        return all(each & known for each in others)

    outcomes = by_outcome(listing, listing.positions)
    assert {rules[at] for each in outcomes for at in each.folded} == {rule for rule in rules if is_covered(*rule)}
    assert sorted(at for each in outcomes for at in each.simplest + each.folded) == list(range(len(rules)))


def test_a_pathway_reads_from_its_start_and_not_as_one_run():
    steps = ("Close", "Wait", "Open", "Check")
    pathway = Subgraph(steps, ((3, 0, ""), (1, 3, ""), (3, 1, "on hold"), (2, 3, "")))
    assert phrase(pathway, directed=True) == (
        "In any order: Open → Check; Check ─[on hold]→ Wait; Check → Close; Wait → Check"
    )
    assert phrase(Subgraph(("b", "a"), ((1, 0, ""),)), directed=True) == "a → b"


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6), st.sampled_from("xy")), min_size=1, max_size=10))
def test_flow_order_keeps_the_graph_and_goes_back_only_in_a_cycle(edges):
    graph = Subgraph(tuple("abcdefg"), tuple(edges))
    ordered = flowing(graph)

    def named(graph):
        return sorted((graph.vertices[source], graph.vertices[target], label) for source, target, label in graph.edges)

    assert named(ordered) == named(graph)
    if nx.is_directed_acyclic_graph(nx.DiGraph([edge[:2] for edge in edges if edge[0] != edge[1]])):
        assert all(source <= target for source, target, _ in ordered.edges)


def test_only_a_share_with_no_exception_is_100_percent():
    assert [figure("confidence", share) for share in (0.9999, 1.0)] == ["99.9%", "100.0%"]


@given(baskets, st.sampled_from(["all", "closed"]), st.booleans())
def test_the_maximal_itemsets(rows, keep, many_labels):
    rows = rows + [[f"{index}", f"{index + 1}"] for index in range(70 * many_labels)]
    result = comine.mine(rows, min_count=1, keep=keep)
    found = {result.patterns[each].items for each in largest_maximal(result, 999)}
    assert found == set(oracles.answer(rows, "maximal", min_count=1)[0])


@given(collections, st.booleans())
@settings(max_examples=30)
def test_the_maximal_graphs(collection, directed):
    result, classes = comine.mine(records(collection), min_count=1, directed=directed), Classes(directed)
    found = {classes.number(*result.patterns[each][:2]) for each in largest_maximal(result, 999)}
    assert found == set(classes.answer(collection, "maximal", min_count=1))
    assert ("The commonest pattern" in words(result)) == bool(found)
