import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kernelproof.errors import InputError
from kernelproof.report import layout, notes, plot, render, save, terminal, text
from kernelproof.report.mathml import typeset, wrapping
from kernelproof.results import Document, Formula, Panel, Report, Result, Series, Span, Status

COMMANDS = ["prove", "check", "audit"]
MARKUP = (
    ' <script>go()</script><img src=x onerror="go()"> [red]a[/blink] ![i](x.png) [l](y) | `` ```'
    "\x1b[2J\x00\u202e\udcff ]]> \n# title\n<b>"
)


def printed(report, **options):
    screen = io.StringIO()
    terminal.show(report, screen, **options)
    return screen.getvalue()


def tags(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_a_wrong_step_is_shown_like_a_compiler_error(sample):
    assert printed(sample("check")).splitlines() == [
        r"notes.md:7: unread: stopped at \odd",
        "",
        "notes.md:5: refuted",
        "  5 | $$(a+b)^2 = a^2 + b^2$$",
        "    |   ^^^^^^^^^^^^^^^^^^^",
        "  read as:    (a+b)² = a² + b²",
        "  take:       a = 1,  b = 2",
        "  then:       left = 9",
        "              right = 5",
        "  repair:     add 2ab (proved)",
        "              (a+b)² = a² + b² + 2ab",
        "  also on:    line 40",
        "",
        "Checked 2 of 3 steps: 1 refuted, 1 proved.",
        "Not checked: 1 unread.",
        "Taken as given: 1 relation.",
        "Proofs by what they trust: certificate 1.",
        "Found 1 wrong step.",
    ]


def test_carets_line_up_under_wide_characters_and_across_lines():
    source = "设 $a\n\t= b$ then"
    assert text.underlined(text.quote(source, Span(3, 9))) == [
        ("1 | 设 $a", "  |     ^"),
        ("2 |  = b$ then", "  |  ^^^"),
    ]


@given(st.text("ab \n", min_size=1, max_size=30), st.data())
def test_a_quotation_marks_exactly_its_span(source, data):
    start = data.draw(st.integers(0, len(source)))
    end = data.draw(st.integers(start, min(len(source), start + text.MOST_LINES - 1)))
    lines = text.quote(source, Span(start, end))
    assert " ".join(line.marked for line in lines).split() == source[start:end].split()
    for number, *parts in lines:
        assert "".join(parts).split() == source.split("\n")[number - 1].split()


def test_a_long_step_is_folded_with_its_carets():
    step = " + ".join(f"x_{k}" for k in range(40))
    rows = text.underlined(text.quote(f"{'a' * 99}{step}{'b' * 99}", Span(99, 99 + len(step))))
    assert max(len(source) for source, _ in rows) <= 78
    assert " ".join(source[carets.index("^") : len(carets)] for source, carets in rows) == step


def test_a_huge_line_is_quoted_briefly():
    (line,) = text.quote("x" * 10**6, Span(1000, 900_000))
    assert len("".join(line[1:])) < 600


@pytest.mark.parametrize(
    ("statuses", "strict", "outcome"),
    [
        ([], False, "Nothing was checked."),
        ([Status.UNREAD, Status.GIVEN], False, "Nothing was checked."),
        ([Status.PROVED], False, "Nothing is wrong."),
        ([Status.PROVED, Status.UNDECIDED], False, "Nothing is wrong in what was checked."),
        ([Status.PROVED, Status.UNDECIDED], True, "Failed under --strict: 1 step not checked."),
        ([Status.REFUTED, Status.ILL_FORMED], True, "Found 2 wrong steps."),
    ],
)
def test_the_summary_claims_no_more_than_was_checked(statuses, strict, outcome):
    report = Report(command="check", results=tuple(Result("x", status) for status in statuses))
    assert text.summary(report, strict)[-1] == outcome


def test_errata_lead_and_a_failed_cross_check_leads_them(sample):
    report = sample("prove")
    found = layout.sections(report)
    assert list(found) == ["Errata", "Algebra", "Claims"]
    assert found["Errata"][0].corrected.id == "erratum.binomial.corrected"

    failed = Result("square.sum.other", Status.FAILED, solver="kernelproof")
    found = layout.sections(msgspec.structs.replace(report, results=(*report.results, failed)))
    assert list(found) == ["Failures", "Errata", "Claims"]
    assert [r.id for r in found["Failures"][0].checks] == ["square.sum.solver", failed.id]


@pytest.mark.parametrize("command", COMMANDS)
def test_json_loads_back(sample, command, tmp_path):
    save(sample(command), tmp_path / "report.json")
    assert Report.load(tmp_path / "report.json") == sample(command)


def test_an_unknown_suffix_is_refused(sample, tmp_path):
    with pytest.raises(InputError, match="format"):
        save(sample("prove"), tmp_path / "report.pdf")


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("command", COMMANDS)
def test_junit_fails_what_the_exit_status_fails(sample, command, strict):
    report = sample(command)
    root = ElementTree.fromstring(render(report, "junit", strict))
    failed = [case.get("name") for case in root.iterfind(".//testcase[failure]")]
    assert failed == [result.id for result in report.failures(strict)]
    assert (root.get("tests"), root.get("failures")) == (str(len(report.results)), str(len(failed)))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_result_has_its_own_place_on_the_page(sample, command):
    report = sample(command)
    found = tags(render(report, "html"))
    ids = [attributes["id"] for _, attributes in found if "id" in attributes]
    assert len(ids) == len(set(ids))
    assert len([name for name in ids if not name.startswith("§")]) == len(report.results)
    assert {attributes["href"][1:] for tag, attributes in found if tag == "a"} <= set(ids)


@pytest.mark.parametrize("command", COMMANDS)
def test_markup_and_control_characters_stay_text(sample, command):
    report = sample(command, MARKUP)
    outputs = {name: render(report, name) for name in ("html", "markdown", "junit")}
    outputs |= {"terminal": printed(report, verbose=True), "notebook": report._repr_html_()}
    for output in outputs.values():
        assert not {"\x1b", "\x00", "\u202e", "\udcff"} & set(output)

    assert "[red]a[/blink]" in outputs["terminal"]
    assert "<script>go()" in json.dumps(json.loads(render(report, "json").encode()))
    ElementTree.fromstring(outputs["junit"])

    page = tags(outputs["html"])
    assert [tag for tag, _ in page if tag in ("script", "img")] == ["script"]
    assert all(attributes["href"].startswith("#") for tag, attributes in page if tag == "a")
    assert not any("onerror" in attributes for _, attributes in page)

    reader = MarkdownIt("commonmark").enable("table")
    clean = {tag for tag, _ in tags(reader.render(render(sample(command), "markdown")))}
    marked = tags(reader.render(outputs["markdown"]))
    assert {tag for tag, _ in marked} == clean
    assert [tag for tag, _ in marked].count("h1") == 1


def test_results_render_in_a_notebook_without_a_script(sample):
    report = sample("prove")
    for shown in (report, report.results[0]):
        names = {tag for tag, _ in tags(shown._repr_html_())}
        assert {"math", "svg"} <= names
        assert not {"script", "html", "form"} & names


@pytest.mark.parametrize(
    "latex", ["{" * 20_000, r"\hat " * 20_000, r"\newcommand{\a}{\a\a}\a", r"\unknown"]
)
def test_what_cannot_be_typeset_is_shown_as_source(latex):
    assert typeset(latex).startswith("<code")
    assert wrapping(latex).startswith("<code")


def test_long_formulas_break_only_outside_groups():
    fraction = r"\frac{a + b}{\left( c + d \right)} (e - f)"
    html = wrapping(rf"x = {fraction} \text{{ and }} y > 0 \implies z = {fraction} + 1")
    assert [clause.count("<math") for clause in html.split('class="clause"')[1:]] == [1, 1, 3]
    assert "<code" not in html
    column = r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}"
    html = wrapping(rf"\begin{{gathered}} x = {column} \\ y = {column} \end{{gathered}}")
    assert [row.count("<mtr>") for row in html.split("<br>")] == [2, 2]


def test_rows_of_an_alignment_are_typeset():
    assert "<mtable" in typeset(r"a &= b \\ &= c", True)


def test_a_repeated_step_is_marked_each_time_and_listed_once():
    source = "$a=b$\n\n\\(a=b\\)$c$\n\n$a=b$\n\n$a=b$"
    spans = [Span(*found.span()) for found in re.finditer("a=b|c", source)]
    step = Result("x", Status.REFUTED, file="n.md", span=spans[0], repeats=(5,))
    blocks = list(notes.blocks(Document("n.md", source, tuple(map(Formula, spans))), [step]))
    assert ["marked refuted" in block.html for block in blocks[:4]] == [True, False, True, False]
    assert [listed for block in blocks for listed in block.steps] == [step]
    assert not any({"$", "\\"} & set(block.html) for block in blocks)


@pytest.mark.parametrize("file", ["notes.md", "notes.tex"])
@given(source=st.text("ab`|-#*\n $", min_size=2, max_size=40), data=st.data())
def test_every_step_is_placed_once_in_its_notes(file, source, data):
    offsets = st.lists(st.integers(0, len(source)), min_size=2, max_size=2).map(sorted)
    steps = [
        Result(str(number), Status.PROVED, file=file, span=Span(*span))
        for number, span in enumerate(data.draw(st.lists(offsets, max_size=4)))
    ]
    blocks = list(notes.blocks(Document(file, source), steps))
    assert sorted(step.id for block in blocks for step in block.steps) == [s.id for s in steps]
    assert not any("\x01" in block.html for block in blocks)


@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=5), st.booleans(), st.booleans())
def test_any_numbers_are_drawn_inside_the_plot(points, log_x, log_y):
    series = Series("s", tuple(x for x, _ in points), tuple(y for _, y in points), "rings")
    svg = ElementTree.fromstring(plot.draw(Panel((series,), log_x=log_x, log_y=log_y), {"s": 0}))
    for circle in svg.iter("circle"):
        assert plot.LEFT <= float(circle.get("cx")) <= plot.WIDTH
        assert 0 <= float(circle.get("cy")) <= plot.HEIGHT - plot.BOTTOM


def test_ticks_are_round_numbers_at_their_own_places():
    axis = plot.Axis(0.0, 10.0, 100, 200, log=False)
    assert list(axis.ticks())[:3] == [(100, "0"), (120, "2"), (140, "4")]
    decades = plot.Axis(-1.5, 1.5, 0, 300, log=True)
    assert list(decades.ticks()) == [(50, "10⁻¹"), (150, "10⁰"), (250, "10¹")]
