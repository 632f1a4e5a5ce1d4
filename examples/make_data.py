"""Writes the example data of one of the manual's jobs into the current folder.

python make_data.py {spreadsheet,few,corpus,scikit-learn,fasttext,monthly}

The texts are put together at random from model-written phrases, and are model-labelled: a text's
label is the list that its main phrase came from. They show the steps, and measure nothing.
"""

import argparse
import random
from pathlib import Path

from fasttextcat.io import open_writer

# For each queue, what a ticket is about and what is wrong with it.
QUEUES = {
    "billing": (
        "my invoice|the refund|our last payment|the card charge|my receipt|the renewal fee",
        "is too high|was taken twice|has the wrong tax|shows another amount|ignores my discount",
    ),
    "shipping": (
        "my parcel|the delivery|our package|the box|my return|the second shipment",
        "never arrived|is stuck in customs|went to a neighbour|came damaged|is a week late",
    ),
    "account": (
        "my password|the login code|our profile|my username|the reset link|my email address",
        "is not accepted|has expired|cannot be changed|is locked|belongs to a former colleague",
    ),
    "bug": (
        "the app|the editor|search|the export button|our dashboard|the settings page",
        "crashes|freezes on startup|shows error 500|stays blank|broke after the update",
    ),
}
# Products that the customers of a later month write about.
NEW_THINGS = {
    "billing": "my gift voucher|the loyalty credit",
    "shipping": "the pickup locker|the bike courier",
    "account": "my passkey|single sign-on",
    "bug": "dark mode|the calendar widget",
}
ANY_THING = "my order|the subscription|something|the thing I wrote about"
ANY_TROUBLE = "is wrong|is missing|does not work|needs checking|looks odd|is still a problem"
GREETINGS = "|Hello,|Hi team,|Good morning,|Sorry, but|Urgent:|Once again"
TIMES = "|today|this morning|again|as of Monday|this week|for the third time"
ENDINGS = "|Please help.|Thanks.|Can you look?|Call me back.|What now?|Any news?"
SUBJECTS = "Question|Problem|Help needed|Follow-up|Complaint|Request"

PAGES = {
    "science": "cells divide|the orbit decays|enzymes speed reactions|light bends in water|"
    "the samples were weighed|glaciers carve valleys|the trial had a control group|genes mutate",
    "other": "buy two and save|the match ended level|sign up for offers|the hotel has a pool|"
    "tickets go on sale|stir in the butter|our shop opens late|the band is on tour",
}
FILLERS = "read more below|this is well known|see the picture|here is why|as we said|share this"

rng = random.Random(0)


def pick(choices):
    return rng.choice(choices.split("|"))


def ticket(new_products):
    queue = rng.choice(list(QUEUES))
    things, troubles = QUEUES[queue]
    if new_products and rng.random() < 0.4:
        things = NEW_THINGS[queue]
    # Some tickets are vague, so that no model can be sure of them all.
    thing = pick(ANY_THING if rng.random() < 0.3 else things)
    trouble = pick(ANY_TROUBLE if rng.random() < 0.5 else troubles)
    words = f"{pick(GREETINGS)} {thing} {trouble} {pick(TIMES)}".strip()
    return f"{words[0].upper()}{words[1:]}. {pick(ENDINGS)}".strip(), queue


def tickets(size, new_products=False):
    texts, labels = zip(*(ticket(new_products) for _ in range(size)), strict=True)
    return {"text": list(texts), "label": list(labels)}


def page(science_share):
    label = "science" if rng.random() < science_share else "other"
    sources = [PAGES[label], FILLERS, "|".join(PAGES.values())]
    phrases = map(pick, rng.choices(sources, [3, 2, 2], k=8))
    return " ".join(f"{phrase.capitalize()}." for phrase in phrases), label


def write(name, columns):
    with open_writer(name, list(columns)) as writer:
        writer.write({}, columns)


def spreadsheet():
    first = 1
    for name, size in ("solved.xlsx", 2000), ("last_week.xlsx", 500), ("open.xlsx", 200):
        rows = tickets(size)
        columns = {
            "Ticket": [f"T{number}" for number in range(first, first + size)],
            "Subject": [pick(SUBJECTS) for _ in range(size)],
            "Description": rows["text"],
        }
        write(name, columns if name == "open.xlsx" else columns | {"Queue": rows["label"]})
        first += size


def few():
    write("few.csv", tickets(24))
    write("pool.csv", {"text": tickets(1000)["text"]})
    write("later.csv", tickets(400))


def corpus():
    texts, labels = zip(*(page(0.3) for _ in range(1000)), strict=True)
    write("labelled.jsonl", {"text": list(texts), "label": list(labels)})
    Path("crawl").mkdir(exist_ok=True)
    for shard in range(4):
        urls = [f"https://example.com/{shard}/{number}" for number in range(1000)]
        write(f"crawl/{shard}.jsonl.gz", {"url": urls, "text": [page(0.1)[0] for _ in urls]})


def scikit_learn():
    write("tickets.csv", tickets(2000))


def fasttext():
    for name, size in ("tickets.train", 2000), ("tickets.valid", 500):
        lines = (f"__label__{label} {text}\n" for text, label in map(ticket, [False] * size))
        Path(name).write_text("".join(lines), "utf-8")


def monthly():
    write("january.csv", tickets(1500))
    write("february.csv", tickets(1200, new_products=True))
    write("latest.csv", tickets(400, new_products=True))


if __name__ == "__main__":
    jobs = [spreadsheet, few, corpus, scikit_learn, fasttext, monthly]
    by_name = {job.__name__.replace("_", "-"): job for job in jobs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=by_name)
    by_name[parser.parse_args().job]()
