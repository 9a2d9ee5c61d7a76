"""Invented short reports in many wordings, for measuring `recall`. A model wrote and labelled them.

Each kind has its questions, and then its wordings. `OUTAGES` and `PARCELS` were used to choose the method. `FAULTS`
and `TICKETS` were written before that, and were not looked at until it was fixed.
"""

import random

OUTAGES = {
    "deploy": (
        ["Find every incident caused by a bad deploy.", "Which outages were caused by a faulty software release?"],
        "A bad deploy of {it} introduced a null pointer error.",
        "Version 4.{n} of {it} shipped with a bug and had to be rolled back.",
        "Errors began minutes after the new build of {it} reached production; reverting it cleared them.",
        "A regression in Tuesday's release broke the {it} login form.",
        "An untested code change was pushed to {it} and crashed it on start.",
        "The rollout of a new {it} image failed its health checks, so we went back to the previous one.",
    ),
    "vendor": (
        ["Find every incident caused by a vendor outage.", "List all incidents where a third-party provider failed."],
        "Our payment vendor had an outage, so {it} could not take cards.",
        "The third-party SMS gateway that {it} relies on was down.",
        "{it} timed out because an external supplier's API returned 503 for an hour.",
        "Our cloud provider lost a region, and {it} went with it.",
        "Stripe reported a major disruption on its status page, which stalled {it}.",
        "The outside company that hosts email for {it} went offline.",
    ),
    "certificate": (
        ["Find every incident caused by an expired certificate.", "How many incidents involved TLS problems?"],
        "The certificate of {it} expired at midnight.",
        "Clients of {it} got x509 errors because the cert was no longer valid.",
        "Automatic renewal from Let's Encrypt had silently stopped, and HTTPS to {it} failed.",
        "The SSL certificate on the {it} load balancer lapsed.",
        "TLS handshakes with {it} failed once the notAfter date had passed.",
    ),
    "disk": (
        ["Find every incident caused by a full disk.", "Find every incident in which a server ran out of disk space."],
        "The disk on the {it} host was full.",
        "{it} stopped writing when its volume reached 100% usage.",
        "Unrotated logs consumed all the storage on the {it} server.",
        "Writes from {it} failed with ENOSPC.",
        "The /var partition of {it} had no free space left.",
        "Old backups filled the drive that {it} uses.",
    ),
    "dns": (
        ["Find every incident caused by DNS problems.", "Which incidents were DNS failures?"],
        "A DNS change pointed {it} at the wrong address.",
        "The hostname of {it} could not be resolved.",
        "Lookups for {it} returned NXDOMAIN after a zone edit.",
        "Our internal name servers stopped answering, so nothing could find {it}.",
        "A stale CNAME record sent {it} traffic to a retired host.",
    ),
}
PARCELS = {
    "late": (
        ["Find every complaint about a late delivery."],
        "My {it} arrived {n} days after the promised date.",
        "The delivery of the {it} was delayed again.",
        "I paid for next-day shipping and waited over a week for the {it}.",
        "The {it} only turned up after the birthday it was meant for.",
    ),
    "damaged": (
        ["Find every complaint in which an item arrived damaged."],
        "The {it} was broken when I opened the box.",
        "There is a deep crack across the {it}, and the carton was crushed.",
        "My {it} came dented and scratched.",
        "The {it} got damaged in transit.",
    ),
    "wrong": (
        ["Find every complaint in which the customer got the wrong item."],
        "I ordered a {it} and received a pair of socks.",
        "You sent the blue {it}, but I chose the red one.",
        "The {it} in the parcel is not the model that I bought.",
        "The wrong {it} was shipped to me.",
    ),
    "billing": (
        ["Find every complaint about being overcharged."],
        "My card was charged twice for one {it}.",
        "The invoice for the {it} is {n} dollars higher than the price on the site.",
        "You billed me for a warranty on the {it} that I never asked for.",
        "I was overcharged for the {it}.",
    ),
    "rude": (
        ["Find every complaint about rude staff."],
        "The driver who brought the {it} swore at me.",
        "Your agent hung up on me when I asked about the {it}.",
        "The man at the counter was impolite and mocked my question about the {it}.",
        "I was spoken to very rudely when I collected the {it}.",
    ),
}
FAULTS = {
    "configuration": (
        ["Find every incident caused by a configuration mistake."],
        "{it} was misconfigured with a timeout of zero.",
        "A typo in a YAML settings file stopped {it} from starting.",
        "Someone set the wrong environment variable on {it}.",
        "A feature flag for {it} was switched to an invalid value.",
        "An incorrect config value sent {it} to the staging database.",
    ),
    "traffic": (
        ["Find every incident caused by a traffic spike."],
        "A sudden surge of requests overwhelmed {it}.",
        "Ten times the usual number of visitors hit {it} after a television advert.",
        "{it} could not keep up with the load when the sale opened.",
        "Traffic to {it} spiked far beyond its capacity.",
        "A post went viral, and the crowd of new users swamped {it}.",
    ),
    "power": (
        ["Find every incident caused by a power failure."],
        "The data centre that houses {it} lost power.",
        "A blackout hit the building, and the generator for the {it} racks did not start.",
        "The UPS batteries drained, and the {it} servers switched off.",
        "A tripped circuit breaker cut electricity to the {it} cabinet.",
    ),
    "attack": (
        ["Find every incident caused by a cyber attack."],
        "A botnet flooded {it} in a DDoS attack.",
        "Ransomware encrypted the {it} file server.",
        "An intruder used stolen credentials to get into {it}.",
        "Hackers exploited an SQL injection hole in {it}.",
        "Malware was found on the {it} hosts, which were taken offline.",
    ),
    "hardware": (
        ["Find every incident caused by a hardware failure."],
        "The motherboard of the {it} server died.",
        "A faulty RAM module crashed the machine that runs {it}.",
        "The RAID controller under {it} burned out and was replaced.",
        "A network card in the {it} host broke.",
        "Failed hardware took the primary {it} node down.",
    ),
}
TICKETS = {
    "leak": (
        ["Find every ticket about a water leak."],
        "Water is dripping from the ceiling of the {it}.",
        "A pipe burst and flooded the {it}.",
        "There is a puddle under the sink in the {it} that keeps coming back.",
        "The roof over the {it} leaks when it rains.",
    ),
    "heating": (
        ["Find every ticket in which the heating did not work."],
        "The radiators in the {it} are stone cold.",
        "The boiler has gone out, and it is {n} degrees too cold in the {it}.",
        "There is no heat in the {it}.",
        "The furnace will not start, so people in the {it} are wearing coats.",
    ),
    "pests": (
        ["Find every ticket about pests."],
        "We saw a mouse run across the {it}.",
        "There are cockroaches behind the cupboard in the {it}.",
        "Wasps have built a nest outside the {it}.",
        "Rat droppings were found in the {it}; please call pest control.",
    ),
    "lock": (
        ["Find every ticket in which someone could not get through a door."],
        "My badge no longer opens the {it}.",
        "The key snapped in the lock of the {it}.",
        "The door to the {it} is jammed shut.",
        "We are locked out of the {it}.",
    ),
    "noise": (
        ["Find every ticket about noise."],
        "Drilling next to the {it} makes calls impossible.",
        "The fan in the {it} rattles loudly all day.",
        "Music from downstairs is so loud that nobody can think in the {it}.",
        "A constant high-pitched beep is coming from the {it}.",
    ),
}

_SERVICES = ["checkout", "billing", "search", "inventory", "gateway", "ledger", "mailer", "catalog", "profile"]
_IMPACT = [
    "Customers saw errors for {n} minutes.",
    "About {n}% of requests failed.",
    "The outage lasted {n} minutes.",
    "Support received {n} complaints.",
    "Pages loaded slowly or not at all.",
]
_ENDING = [
    "The on-call engineer was paged and restored service.",
    "We have added an alert.",
    "No data was lost.",
    "The team will review the runbook.",
    "A status update was posted for customers.",
]
# What each set calls a report, the things that it is about, and the sentences that any report may have.
SETS = {
    "outages": (OUTAGES, "Incident", _SERVICES, _IMPACT, _ENDING),
    "faults": (FAULTS, "Incident", _SERVICES, _IMPACT, _ENDING),
    "parcels": (
        PARCELS,
        "Complaint",
        ["lamp", "kettle", "monitor", "chair", "blender", "printer", "mirror"],
        ["I have been a customer for {n} years.", "My order number is 77{n}.", "This is very disappointing."],
        ["Please call me back.", "I would like a refund.", "I expect a reply this week.", "Please put this right."],
    ),
    "tickets": (
        TICKETS,
        "Ticket",
        ["kitchen", "lobby", "store room", "east office", "meeting room", "workshop"],
        ["This affects {n} people.", "It began this morning.", "This is the second time that we report it."],
        ["Please send someone.", "Reception has the details.", "It is fairly urgent.", "Thank you."],
    ),
}


def written(name, total, seed=0):
    """(kind, text) for each report. Some kinds are several times as common as others."""
    kinds, noun, things, *fillers = SETS[name]
    rng = random.Random(seed)
    weights = [rng.uniform(1, 4) for _ in kinds]
    for number, kind in enumerate(rng.choices(list(kinds), weights, k=total)):
        sentences = [rng.choice(kinds[kind][1:]), rng.choice(fillers[0])]
        rng.shuffle(sentences)
        sentences += rng.sample(fillers[1], rng.randint(0, 2))
        filled = (sentence.format(it=rng.choice(things), n=rng.randint(3, 60)) for sentence in sentences)
        yield kind, f"# {noun} {1000 + number}\n\n" + " ".join(words[0].upper() + words[1:] for words in filled)
