"""A few incident reports whose causes cut across their services and templates."""

CAUSES = "What were the main causes of the incidents?"
_TOLD = [
    ("certificate", "The certificate of {} expired at midnight."),
    ("disk", "The disk of the {} host was full."),
    ("certificate", "Nobody had renewed the expired TLS certificate."),
    ("certificate", "{} was serving an expired certificate."),
    ("disk", "Old logs used up all the disk space."),
    ("certificate", "An intermediate certificate had expired."),
    ("disk", "{} ran out of disk space."),
    ("other", "A fox <b>chewed</b> through the *garden* hose & fled."),
]
_IMPACTS = {"Basket": "Shoppers could not pay for their orders.", "Courier": "Drivers could not print their labels."}
_TEMPLATES = (
    "# {0} outage\n\nDate: 2025-0{1}-10\nService: {0}\n\n## Impact\n\n{2}\n\n## Root cause\n\n{3}\n",
    "# Trouble with {0}\n\nDate: 2025-0{1}-10\nService: {0}\n\n{2} {3} We will review our alerts.\n",
)


def report(number, cause):
    service = list(_IMPACTS)[number % 2]
    return _TEMPLATES[number // 2 % 2].format(service, number, _IMPACTS[service], cause.format(service))


INCIDENTS = {f"/incidents/{number}.md": report(number, cause) for number, (_, cause) in enumerate(_TOLD, 1)}
BY_CAUSE = {
    name: [path for path, (own, _) in zip(INCIDENTS, _TOLD, strict=True) if own == name]
    for name in ("certificate", "disk")
}
