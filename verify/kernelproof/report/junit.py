"""JUnit XML. A test case fails exactly when its result makes the command exit with 1."""

from collections import defaultdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from kernelproof.report.text import explanation, one_line, verdict
from kernelproof.results import Report, Result, Status

SUCCESS = {Status.PROVED, Status.TESTED, Status.PASSED}


def render(report: Report, strict: bool = False) -> str:
    failures = {id(result) for result in report.failures(strict)}
    suites: dict[str, list[Result]] = defaultdict(list)
    for result in report.results:
        audited = " ".join(filter(None, [result.solver, result.problem]))
        name = audited if report.command == "audit" else result.file or result.group
        suites[one_line(name or report.command)].append(result)

    root = Element("testsuites", name=f"kernelproof {report.command}")
    for name, results in suites.items():
        suite = SubElement(root, "testsuite", name=name)
        for result in results:
            case = SubElement(suite, "testcase", classname=name, name=one_line(result.id))
            if result.file and result.line:
                case.attrib.update(file=one_line(result.file), line=str(result.line))
            message = one_line(": ".join(filter(None, [verdict(result), result.reason])))
            if id(result) in failures:
                failure = SubElement(case, "failure", type=str(result.status), message=message)
                failure.text = "\n".join(explanation(report, result))
            elif result.status not in SUCCESS:
                SubElement(case, "skipped", message=message)

    for element in (root, *root):
        for total, tag in [("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")]:
            element.set(total, str(len(element.findall(f".//{tag}"))))
        element.set("errors", "0")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
