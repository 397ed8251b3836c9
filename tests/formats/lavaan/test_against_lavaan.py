"""The installed lavaan judges our parameter table, our Jacobian and the text that we write."""

import json
import os
import subprocess
from pathlib import Path
from random import Random

import pytest

import symid
from symid.algebra.fields import Modular
from symid.algebra.jacobian import Kernel
from symid.algebra.point import Point
from symid.formats.lavaan.table import parameter_table
from symid.formats.options import LavaanOptions

pytestmark = pytest.mark.lavaan

WRITTEN = [
    ("f =~ a + b + c; f ~ 1", {}),
    ("f =~ a + b + c; f ~ 1; a ~ 0*1", {}),
    ("f =~ a + k*b; b ~ m*1; a ~ m*1; f ~ 1", {}),
    ("y ~ 1 + x + w; x ~ 0", {}),
    ("i =~ 1*a + 1*b + 1*c; s =~ 0*a + 1*b + 2*c; i + s ~ x; x ~ 1", {"defaults": "growth"}),
    ("f =~ a + c(k, k)*b; a ~~ c(u, u)*a; b ~~ c(v, v)*b", {"groups": 2}),
    ("f =~ a + k*b + l*c; a ~ p*1; b ~ q*1; c ~ r*1; f ~ c(0, NA)*1", {"groups": 2}),
    ("f =~ a + k*b + l*c; a ~ p*1; b ~ q*1; c ~ r*1; f ~ 1", {"groups": 3}),
    ("f =~ c(1, NA)*a + b + c; f ~~ c(NA, 1)*f", {"groups": 2}),
    ('y ~ c("", "y~x")*x; x ~~ y', {"groups": 2}),
    ("group: A\ny ~ k*x; x ~~ y\ngroup: B\ny ~ k*x", {"groups": 2}),
    ("group: 1\nf =~ a + k*b + c\ngroup: 2\nf =~ a + k*b; c ~~ c; f ~ 1", {"groups": 2}),
    ("f =~ NA*a + p*a + q*b + r*c; p + q + r == 3", {}),
    ("y ~ p*x + q*w; x ~~ y; d := p - 2*q; d == 1", {}),
    ("f =~ a + b; .p2. == .p1.", {}),
    ("f =~ 0; f ~ 1*a + b; f ~~ 0*f; y + z ~ f", {}),
    ("f =~ start(0.7)*a + b + c; a ~~ a; b ~~ b; f ~~ f", {"defaults": "lavaan"}),
]


def random_case(rng):
    """Avoids what differs between lavaan's versions: repeated elements and chained modifiers."""
    groups = rng.choice([1, 1, 2])
    observed, latent = list("abcdeuv"), ["f", "g", "h"][: rng.randrange(4)]
    modifiers = [""] * 8 + ["NA*", "k*", "l*", "start(0.4)*", "0.5*"] + ["c(k, m)*", "c(0.5, NA)*"] * (groups - 1)
    lines, used = [], set()

    def add(left, operator, right):
        if (pair := frozenset((left, right, operator == "~~"))) not in used:
            used.add(pair)
            lines.append(f"{left} {operator} {rng.choice(modifiers)}{right}")

    for at, factor in enumerate(latent):
        for indicator in rng.sample(observed[:5] + latent[:at], rng.randint(1, 3)):
            add(factor, "=~", indicator)
    for operator, least, most in (("~", 2, 4), ("~~", 0, 2)):
        for _ in range(rng.randint(least, most)):
            left, right = rng.sample(observed + latent, 2)
            add(left, operator, left if operator == "~~" and rng.random() < 0.3 else right)
    for name in rng.sample(observed[:2] + latent, rng.choice([0, 0, 1, 2])):
        add(name, "~", "1")
    return "\n".join(lines), {"groups": groups, "std_lv": rng.random() < 0.2, "orthogonal": rng.random() < 0.2}


def ask_lavaan(cases):
    plain = {"defaults": "sem", "groups": 1, "std_lv": False, "orthogonal": False}
    request = [
        {**plain, **options, "text": text, "means": parameter_table(text, LavaanOptions(**options)).has_means}
        for text, options in cases
    ]
    script = Path(__file__).with_name("reference.R")
    done = subprocess.run(["Rscript", script], input=json.dumps(request), capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def judged():
    rng = Random(0)
    cases = WRITTEN + [random_case(rng) for _ in range(int(os.environ.get("SYMID_LAVAAN_CASES", 40)))]
    answers = ask_lavaan(cases)
    # lavaan cannot build its matrices for a few random models, such as an indicator that covaries with a predictor.
    failures = {case[0]: answer for case, answer in zip(cases, answers) if isinstance(answer, str)}
    assert len(failures) < len(cases) / 5 and not failures.keys() & dict(WRITTEN), failures
    return [(case, answer) for case, answer in zip(cases, answers) if case[0] not in failures]


def comparable(lhs, op, rhs, group, value):
    return *(sorted((lhs, rhs)) if op == "~~" else (lhs, rhs)), op, group, None if value is None else float(value)


def test_tables_are_lavaans_row_for_row(judged):
    for (text, options), answer in judged:
        ours = parameter_table(text, LavaanOptions(**options)).rows
        theirs = [comparable(*(row[key] for key in ("lhs", "op", "rhs", "group", "value"))) for row in answer["rows"]]
        assert [comparable(*row.key, row.group, row.value) for row in ours] == theirs, (text, options)


def test_dimension_and_unidentifiable_rows_are_those_of_lavaans_jacobian(judged):
    for (text, options), answer in judged:
        model = symid.parse(text, **options)
        point = Point.random(model, Modular(2**61 - 1), Random(1))
        kernel = Kernel(point, model.parameters, Random(0))
        direction = kernel.random_direction(Random(0))
        assert len(model.parameters) - len(kernel.directions) == answer["dimension"], (text, options)
        for row in answer["rows"]:
            if row["value"] is None:
                suffix = f".g{row['group']}" if options.get("groups", 1) > 1 else ""
                name = f"{row['lhs']}{suffix} {row['op'].removesuffix('1')} {row['rhs'] or 1}{suffix}"
                terms = model.coefficients[model.resolve(name)].terms
                slope = sum(point.field.number(weight) * direction.get(parameter, 0) for parameter, weight in terms)
                assert bool(slope) == row["moves"], (text, options, name)


@pytest.mark.parametrize("defaults", ["sem", "lavaan"])
def test_lavaan_reads_our_text_as_the_same_model(judged, defaults):
    sample = judged[:30]
    texts = [symid.parse(text, **options).to_lavaan() for (text, options), _ in sample]
    cases = [(text, {"defaults": defaults, "groups": max(1, text.count("group:"))}) for text in texts]
    for text, (_, before), after in zip(texts, sample, ask_lavaan(cases)):
        assert not isinstance(after, str), (text, after)
        assert after["dimension"] == before["dimension"], text
        assert moving(after) == moving(before), text


def moving(answer):
    return {comparable(row["lhs"], row["op"], row["rhs"], row["group"], None) for row in answer["rows"] if row["moves"]}
