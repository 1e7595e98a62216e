"""Fills a target's corpus from the rules' examples and the fixtures, in the form that src/fuzzing reads."""

import gzip
import hashlib
import json
import random
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
MARK = "\x1e"
POD = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n"
TYPED = "\n  replicas: 2"
WITHIN = {
    "# in a container": (POD + "  containers:\n  - name: web\n    image: web:1\n", "    "),
    "# in a pod spec": (POD, "  "),
}


def examples() -> Iterator[str]:
    for page in (ROOT / "docs/rules.md").read_text().split("\n## ")[1:]:
        *beside, bad, _good = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
        setting, _, fragment = bad.partition("\n")
        if setting in WITHIN:
            head, indent = WITHIN[setting]
            bad = head + textwrap.indent(fragment, indent)
        yield "---\n".join([*beside, bad])


def manifests() -> Iterator[str]:
    yield from examples()
    yield from (path.read_text() for path in sorted(ROOT.glob("tests/fixtures/**/*.yaml")))
    yield from (json.loads(line)["yaml"] for line in (ROOT / "tests/fixtures/dialect.jsonl").open())


def editing() -> Iterator[str]:
    for text in manifests():
        at = random.randrange(len(text) + 1)
        yield MARK.join([text[:at], "", text[at : at + 3], text[at + 3 :]])


def templates() -> Iterator[str]:
    """Each example with actions for some of its values, and around some of its lines."""
    for text in examples():
        lines = text.splitlines()
        for index in random.sample(range(len(lines)), 2):
            lines[index] = re.sub(r": .+", ": {{ .Values.image.tag | quote }}", lines[index])
        first, last = sorted(random.sample(range(len(lines) + 1), 2))
        middle = random.choice(["{{- else }}", "  {{- toYaml .Values.resources | nindent 4 }}", "{{/* why */}}"])
        lines[first:last] = ["{{- if .Values.on }}", *lines[first:last], middle, "{{- end }}"]
        values = "on: true\nimage: {tag: v1}\nresources:\n  limits: {memory: 128m}\n"
        yield "\n".join([*lines, ""]).replace(".Values.", ".Values." + MARK, 1) + MARK + values


def actions() -> Iterator[str]:
    """Each action of which Helm's verdict is recorded, with the values that it has there."""
    head, lines = (ROOT / "tests/helm/cases/actions.txt").read_text().split("=== each line\n")
    values = head.split("#- values.yaml\n")[1].split("#- ")[0]
    return (line + MARK + values for line in lines.splitlines())


def quantities() -> Iterator[str]:
    amounts = sorted({it for text in manifests() for it in re.findall(r"(?:cpu|memory): ([^\s,}]+)", text)})
    return (amount + MARK + random.choice(amounts) for amount in amounts)


def patches() -> Iterator[str]:
    """Each top-level field of the fixtures' kustomizations, with each document of the file that it names."""
    for path in sorted(ROOT.glob("tests/kustomize/fixtures/*/[kK]ustomization*")):
        for field in re.findall(r"^\w+:.*\n(?:[ -].*\n)*", path.read_text(), re.MULTILINE):
            named = [file for file in sorted(path.parent.iterdir()) if file.name in field]
            overlay = "resources: [../base]\n" + (field.replace(named[0].name, "patch.yaml") if named else field)
            yield from (
                MARK.join([overlay, patch, TYPED]) for patch in (named[0].read_text() if named else "").split("---\n")
            )
    for text in examples():
        yield (
            "resources: [../base]\npatches: [{path: patch.yaml, target: {kind: Deployment}}]\n" + MARK + as_patch(text)
        )


def as_patch(text: str) -> str:
    """The spec of a Pod, as a patch for a Deployment."""
    if not text.startswith(POD):
        return text
    head = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n"
    return head + textwrap.indent(text.removeprefix(POD), "    ")


def policies() -> Iterator[str]:
    """Policies of which Kyverno's verdict is recorded, each with its exceptions and an object, and with one word changed."""
    with gzip.open(ROOT / "tests/kyverno/recorded.jsonl.gz", "rt") as record:
        cases = [json.loads(line) for line in record]
    objects = [it for case in cases for it in case.get("resources", [])]
    for case in cases:
        for policy in case["policies"]:
            name = json.dumps(policy["metadata"]["name"])
            exceptions = [it for it in case.get("exceptions", []) if name in json.dumps(it["spec"])]
            text = "#- policy.yaml\n" + "".join(f"---\n{json.dumps(it)}\n" for it in [policy, *exceptions])
            words = list(re.finditer(r"\w+", text))
            old = random.choice([it for it in words if it.start() > text.index('"spec"')])
            tail = f"{text[old.end() :]}#- object.yaml\n{json.dumps(random.choice(case.get('resources', objects)))}\n"
            yield MARK.join([text[: old.start()], old[0], random.choice(words)[0], tail])


def repositories() -> Iterator[str]:
    """The examples, a chart with tests, policies, and the cases that Flux and a control plane were asked about, each with one word changed."""
    flux = ROOT / "tests/gitops/repository"
    texts = ["".join(f"#- {it.relative_to(flux)}\n{it.read_text()}" for it in sorted(flux.rglob("*.yaml")))]
    texts += [(ROOT / "src/fuzzing/tested_chart.txt").read_text()] * 10
    texts += [(ROOT / "src/fuzzing/tests/policies.yaml").read_text()] * 10
    yield from policies()
    for line in (ROOT / "tests/conformance/capacity/verdicts.jsonl").open():
        texts.append("\n---\n".join(map(json.dumps, json.loads(line)["objects"])))
    for text in [*texts, *examples()]:
        words = list(re.finditer(r"(?<=: )[\w./-]+", text))
        for old in random.sample(words, min(len(words), 4 if "#- " in text else 1)):
            yield MARK.join([text[: old.start()], old[0], random.choice(words)[0], text[old.end() :]])


def main(target: str) -> None:
    random.seed(1)
    corpus = HERE / "corpus" / target
    seeds = {it.__name__: it for it in (editing, templates, actions, quantities, patches, repositories)}[target]
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in map(str.encode, seeds()):
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1])
