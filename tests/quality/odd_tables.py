"""Small tables that are easy to misread, each alone in its collection. They are model-written and model-labelled.

Every second one is held out. None is what the table cannot say.
"""

from typing import NamedTuple

from tests.formats.pdf_samples import blank_pdf, put
from tests.quality.saving import as_csv, as_docx, as_html, as_markdown, as_xlsx


class Case(NamedTuple):
    kind: str
    path: str
    data: bytes
    query: str
    answer: object


def _rows(text):
    cells = [[cell.strip() for cell in line.split("|")] for line in text.split("\n")]
    return [[int(cell) if cell.isdigit() else cell for cell in row] for row in cells]


def _pdf(intro, *pages, header=1):
    pdf = blank_pdf()
    pdf.text(60, 70, intro)
    for number, text in enumerate(pages):
        rows = [list(map(str, row)) for row in _rows(text)]
        top, bold = 100 if number or len(pages) == 1 else 780 - 16 * len(rows), 0 if number else header
        put(pdf, rows[:bold], [60, 220, 320, 420, 510], top=top, style="B")
        put(pdf, rows[bold:], [60, 220, 320, 420, 510], top=top + 16 * bold)
        if number < len(pages) - 1:
            pdf.add_page()
    return bytes(pdf.output())


_COSTS = (
    "Team|Item|Cost\nDesign|Laptops|4200\n|Licences|900\n|Subtotal|5100\nSales|Travel|3100\n|Phones|700\n|Subtotal|3800"
)
_BANDS = "|Weekday||Weekend|\nRoom|Member|Guest|Member|Guest\nStudio|20|30|26|38\nHall|55|70|64|85\nCourt|12|18|15|22"
_CASES = [
    Case(
        "a label left blank below, in a PDF",
        "/harvest.pdf",
        _pdf(
            "Harvest by farm",
            "Farm|Crop|Tonnes\nAshby|Wheat|410\n|Barley|220\n|Oats|95\nBirch|Wheat|380\n|Barley|140\n|Oats|60",
        ),
        "What is the total tonnes for Birch?",
        580,
    ),
    Case(
        "a label left blank below, in a page",
        "/cover.html",
        as_html(
            "Ward cover",
            "Planned for May.",
            _rows("Ward|Shift|Nurses\nMaple|Early|6\n|Late|5\n|Night|3\nOak|Early|8\n|Late|7\n|Night|4"),
        ),
        "How many nurses are on Oak in total?",
        19,
    ),
    Case(
        "subtotals among the rows",
        "/costs.xlsx",
        as_xlsx(_rows(_COSTS + "\nTotal||8900"), bold=[0]),
        "What is the average cost of an item?",
        2225,
    ),
    Case(
        "subtotals among the rows, in Word",
        "/costs.docx",
        as_docx("Costs", "For the year.", _rows(_COSTS)),
        "Which item has the highest cost?",
        "Laptops",
    ),
    Case(
        "a header of two rows with no merged cells",
        "/hire.csv",
        as_csv(_rows(_BANDS)),
        "What does the Hall cost for a guest at the weekend?",
        85,
    ),
    Case(
        "a header of two rows, merged in Word",
        "/hire.docx",
        as_docx("Room hire", "Prices are in pounds for an hour.", _rows(_BANDS), ["B1:C1", "D1:E1"]),
        "What is the weekday member price of the Court?",
        12,
    ),
    Case(
        "in thousands, said in the sentence above",
        "/results.docx",
        as_docx(
            "Results",
            "All amounts in the table below are in thousands of euros.",
            _rows("|2025|2024\nRevenue|8,420|7,900\nStaff costs|3,100|2,950\nOperating profit|(310)|455"),
        ),
        "What was revenue in 2025?",
        8_420_000,
    ),
    Case(
        "in millions, said under the title of a sheet",
        "/plan.xlsx",
        as_xlsx(
            _rows("Five-year plan\n$ millions\n\n|2026|2027|2028\nCapital spending|14|18|25\nGrants|3|4|4"), bold=[0, 3]
        ),
        "What is the capital spending in 2027?",
        18_000_000,
    ),
    Case(
        "a minus sign at the end",
        "/ledger.csv",
        as_csv(_rows("Posting|Text|Amount\nP1|Rent|1.200,00-\nP2|Fees|3.450,50\nP3|Power|250,50-"), ";"),
        "What is the total amount?",
        2000,
    ),
    Case(
        "brackets for a loss, in a PDF",
        "/branches.pdf",
        _pdf("Result by branch", "Branch|Sales|Profit\nCork|9,100|1,250\nGalway|4,300|(420)\nSligo|2,800|(130)"),
        "What is the total profit?",
        700,
    ),
    Case(
        "a table that goes on with no header on the next page",
        "/assets.pdf",
        _pdf(
            "Asset register",
            "Asset|Room|Value\nLathe|Shop|5,200\nDrill|Shop|800\nPlotter|Office|1,900",
            "Kiln|Studio|3,300\nPress|Shop|2,700\nScanner|Office|400",
        ),
        "What is the total value in the Shop?",
        8700,
    ),
    Case(
        "a row of units, in a PDF",
        "/pumps.pdf",
        _pdf("Pump range", "Model|Flow|Head|Weight\n|l/min|m|kg\nAster|120|14|9\nBriar|260|22|17\nClover|410|31|28"),
        "What is the weight of the Briar?",
        17,
    ),
    Case(
        "two tables on one sheet",
        "/club.xlsx",
        as_xlsx(
            _rows(
                "Income\nSource|Amount\nFees|5200\nBar|1800\nRaffle|300\n\nSpending\nPurpose|Amount\nPitch|2400\nKit|950"
                "\nCoach|1500"
            ),
            bold=[0, 1, 6, 7],
        ),
        "What is the total spending?",
        4850,
    ),
    Case(
        "two tables side by side",
        "/stock.xlsx",
        as_xlsx(
            _rows("Fruit|Crates||Vegetable|Sacks\nApples|40||Leeks|12\nPears|25||Onions|31\nPlums|18||Beets|9"),
            bold=[0],
        ),
        "What is the total number of sacks?",
        52,
    ),
    Case(
        "an empty cell beside a full one",
        "/marks.docx",
        as_docx(
            "Marks",
            "Spring term.",
            _rows("Pupil|Maths|Physics|Art\nIda Berg|71||64\nJon Dahl|58|66|80\nKim Eng|90|85|"),
        ),
        "What is Ida Berg's mark in Physics?",
        None,
    ),
    Case(
        "n/a among figures",
        "/wells.md",
        as_markdown("Wells", "Last survey.", _rows("Well|Depth (m)\nNorth|40\nEast|n/a\nSouth|62\nWest|48")),
        "What is the average depth?",
        50,
    ),
    Case(
        "section rows",
        "/menu.xlsx",
        as_xlsx(
            _rows("Dish|Price|Sold\nStarters\nSoup|6|40\nSalad|7|25\nMains\nPie|14|61\nRisotto|13|33\nTrout|17|20"),
            bold=[0, 1, 4],
        ),
        "How many mains were sold?",
        114,
    ),
    Case(
        "records in columns",
        "/plans.md",
        as_markdown(
            "Plans",
            "Compare them.",
            _rows("|Basic|Plus|Max\nMonthly price|$9|$19|$49\nSeats|1|5|25\nProjects|3|20|100"),
        ),
        "How many seats does the Plus plan have?",
        5,
    ),
    Case(
        "months across the top",
        "/visitors.csv",
        as_csv(
            _rows("Museum|Jan|Feb|Mar|Total\nCastle|410|380|520|1310\nMill|150|170|240|560\nTotal|560|550|760|1870")
        ),
        "How many visitors did the Mill have in February?",
        170,
    ),
    Case(
        "a row of averages at the end",
        "/yields.csv",
        as_csv(_rows("Plot|Yield\nUpper|30\nLower|50\nRiver|70\nAverage|50")),
        "What is the total yield?",
        150,
    ),
    Case(
        "footnote marks on figures",
        "/fees.html",
        as_html("Permit fees", "From April.", _rows("Permit|Fee\nSkip|£45*\nScaffold|£120<sup>1</sup>\nCrane|£300")),
        "What is the sum of all fees?",
        465,
    ),
    Case(
        "a header that is repeated further down",
        "/calls.csv",
        as_csv(_rows("Agent|Calls\nAmy|31\nBob|44\nAgent|Calls\nCem|27\nDot|38")),
        "How many agents are there?",
        4,
    ),
    Case(
        "two currencies in a column",
        "/quotes.csv",
        as_csv(_rows("Supplier|Quote\nAlba|€1,200\nBrix|$1,350\nCorr|€990")),
        "What is the total of the quotes?",
        None,
    ),
    Case(
        "a label in two spellings",
        "/leads.csv",
        as_csv(_rows("Lead|Stage\nAcorn|Won\nBeech|won\nCedar|Lost\nDamson|WON\nElder|Open")),
        "How many leads were won?",
        3,
    ),
]
TUNING, HELD_OUT = _CASES[::2], _CASES[1::2]
