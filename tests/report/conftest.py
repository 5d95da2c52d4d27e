"""One small report of each kind, whose free text is whatever a test chooses."""

import pytest

from kernelproof.results import (
    Counterexample,
    Document,
    Figure,
    Formula,
    Necessity,
    Panel,
    Repair,
    Report,
    Result,
    Series,
    Span,
    Status,
    Step,
    Value,
)


def counterexample(words):
    values = (Value("a", "1", "a = 1"), Value("b", f"2{words}", "b = 2"))
    return Counterexample(values, (Value("left", "9", "(a+b)^2 = 9"), Value("right", "5", "c = 5")))


def figure(words):
    series = (
        Series(f"fit{words}", (1.0, 10.0, 1000.0), (0.0, 2.0, 1.0), "marked"),
        Series("", (2.0, 30.0), (0.5, 1.5), "points"),
    )
    panel = Panel(series, f"panel{words}", f"n{words}", f"digits{words}", log_x=True)
    return Figure(f"A caption{words}", (panel,))


def proof(words):
    results = (
        Result(
            "square.sum",
            Status.PROVED,
            f"A square is not negative{words}",
            f"Algebra{words}",
            statement=rf"\frac{{a^2}}{{c}} \ge 0{words}",
            hypotheses=(f"c > 0{words}",),
            scope=f"for all reals{words}",
            trust="certificate",
            instances=20,
            derivation=(Step(f"Expand{words}", "a^2 = a a"),),
            necessities=(Necessity("c > 0", counterexample(words)),),
            figures=(figure(words),),
        ),
        Result(
            "square.sum.solver",
            Status.PASSED,
            f"The solver agrees{words}",
            solver="kernelproof",
            digits=14.25,
            required_digits=10.0,
        ),
        Result(
            "erratum.binomial",
            Status.REFUTED,
            "The binomial square",
            expected=True,
            statement="(a+b)^2 = a^2 + b^2",
            counterexample=counterexample(words),
        ),
        Result("erratum.binomial.corrected", Status.PROVED, statement="a = a", trust="z3"),
        Result(f"example{words}", Status.SKIPPED, reason=f"needs data{words}"),
    )
    return Report(command="prove", results=results, remarks=(f"A remark{words}",))


def notes(words):
    text = (
        f"# Squares\n\nLet $c = a b$.{words}\n\n"
        f"$$(a+b)^2 = a^2 + b^2$$\n\nAlso $a < a + 1$ and $\\odd{words} = 1$.\n"
    )
    file = f"notes{words}.md"

    def span(piece):
        return Span(text.index(piece), text.index(piece) + len(piece))

    def step(source, status, **more):
        line = text.count("\n", 0, span(source).start) + 1
        return Result(f"{file}:{line}", status, file=file, line=line, span=span(source), **more)

    wrong = "(a+b)^2 = a^2 + b^2"
    results = (
        step("c = a b", Status.GIVEN, statement="c = a b"),
        step(
            wrong,
            Status.REFUTED,
            statement=wrong,
            counterexample=counterexample(words),
            repair=Repair(f"add 2ab{words}", f"{wrong} + 2ab", Status.PROVED),
            repeats=(40,),
        ),
        step("a < a + 1", Status.PROVED, statement="a < a + 1", trust="certificate"),
        step(f"\\odd{words} = 1", Status.UNREAD, reason=f"stopped at \\odd{words}"),
    )
    formulas = (
        Formula(span("$c = a b$"), "c = a b"),
        Formula(span(f"$${wrong}$$"), wrong, display=True),
        Formula(span("$a < a + 1$"), "a < a + 1"),
        Formula(span(f"$\\odd{words} = 1$"), f"\\odd{words} = 1"),
    )
    return Report(command="check", results=results, documents=(Document(file, text, formulas),))


def audit(words):
    def check(solver, title, status, digits, **more):
        return Result(
            f"{solver}/{title}",
            status,
            title,
            f"accuracy{words}",
            solver=solver,
            problem=f"svc{words}",
            digits=digits,
            required_digits=6.0,
            **more,
        )

    results = (
        check("ours", "at the data", Status.PASSED, 15.0),
        check("ours", "beyond the data", Status.PASSED, 14.0),
        check(f"theirs{words}", "at the data", Status.FAILED, 2.5, reason=f"boom{words}"),
        check(f"theirs{words}", "beyond the data", Status.FAILED, 0.0, expected=True),
    )
    return Report(
        command="audit", results=results, figures=(figure(words),), versions={"ours": f"1{words}"}
    )


@pytest.fixture(scope="session")
def sample():
    return lambda command, words="": {"prove": proof, "check": notes, "audit": audit}[command](
        words
    )
