"""Recompute a pair's class from its printed explanation, knowing nothing but Electre Tri."""

import re

CLASSES = "nonmatch", "possible", "match"
NUMBER = r"(-?\d+\.\d+)"


def ramp(shortfall, start, end):
    return (
        0
        if shortfall <= start + 1e-12
        else 1
        if shortfall >= end
        else (shortfall - start) / (end - start)
    )


def rows_of(table):
    header, *lines = table.splitlines()
    names = header.split()
    cells = (line.split()[-len(names) :] for line in lines)
    return [
        {n: None if c == "-" else float(c) for n, c in zip(names, row, strict=True)}
        for row in cells
    ]


def credibility(rows, steps, reverse):
    """From values, thresholds and weights. Only what an unknown value earns is taken on trust."""
    total, known, discordances = 0, 0, []
    for row in rows:
        value, concordance = row.get("value", row["similarity"]), row["concordance"]
        if value is not None:
            shortfall = (value - row["profile"]) if reverse else (row["profile"] - value)
            concordance = 1 - ramp(shortfall, row["q"], row["p"])
            discordances += (
                [ramp(shortfall, row["p"], row["v"])] if row.get("v") is not None else []
            )
        if concordance is not None:
            total, known = total + concordance * row["weight"], known + row["weight"]
    printed = float(re.search(f"add up to {NUMBER}", steps)[1])
    assert abs(sum(row["share"] or 0 for row in rows) - printed) < 1e-11
    assert abs(total - printed) < 1e-3
    if "drop out" in steps:
        total /= known or 1
    if context := re.search(rf"Context is {NUMBER}, .* of {NUMBER} with q 0 and p {NUMBER}", steps):
        value, profile, p = map(float, context.groups())
        part = float(re.search(rf"\+ {NUMBER} \*", steps)[1])
        shortfall = value - profile if reverse else profile - value
        total = (1 - part) * total + part * (1 - ramp(shortfall, 0, p))
    concordance = total
    for discordance in discordances:
        total *= (1 - discordance) / (1 - concordance) if discordance > concordance else 1
    return total


def classes_from(text):
    """Electre Tri's class, and the pair's once any later step has had its say."""
    blocks = text.split("\n\n")
    story, outranks, highest = " ".join(blocks[0].split()), {}, 2
    vetoes = re.findall(
        rf"bars (a match|both)[^:]*: .*? is {NUMBER} alike, .*? least ([\d.]+\d|\d)", story
    )
    for barred, alike, least in vetoes:
        assert float(alike) < float(least)
        highest = min(highest, 1 if barred == "a match" else 0)
    for block in blocks[1:]:
        words = " ".join(block.split())
        if title := re.match(r"(Against the|The) (\w+) profile( against the pair)?[:,]", words):
            way = CLASSES.index(title[2]), bool(title[3])
        if "concordance" in block.partition("\n")[0].split() and "share" in block.split()[:9]:
            rows = rows_of(block)
        if "The shares add up" in words:
            found = credibility(rows, words, way[1])
            said, level = map(
                float, re.search(rf"Credibility {NUMBER} .*? {NUMBER}", words).groups()
            )
            assert said == 0 if "A veto makes" in words else abs(found - said) < 1e-3
            outranks[way] = said >= level
            assert (
                "A veto makes" in words
                or abs(found - level) < 1e-4
                or outranks[way] == (found > level)
            )
    if (1, True) in outranks:
        preferred = [h for h in (1, 2) if outranks[h, True] and not outranks[h, False]]
        sorted_as = min(preferred[0] - 1 if preferred else 2, highest)
    else:
        sorted_as = max([h for h in (1, 2) if outranks[h, False]], default=0)
        assert sorted_as <= highest
    later = re.search(r"step, which makes it (?:a )?(\w+)", story)
    return CLASSES[sorted_as], later[1] if later else CLASSES[sorted_as]
