# Invented, and model-labelled. A column that a file's `expect` leaves out should be blank.
columns:
  - {name: vendor, type: text, question: "Which company issued the invoice?"}
  - {name: number, type: text, question: "What is the invoice number?"}
  - {name: total, type: number, question: "What is the total amount due?"}
  - {name: issued, type: date, question: "What is the invoice date?"}
  - {name: due, type: date, question: "When is payment due?"}
  - {name: terms, type: duration, question: "Within how many days must it be paid?"}
  - {name: paid, type: boolean, question: "Has the invoice been paid?"}
  - {name: method, type: choice, question: "How is it to be paid?", options: [bank transfer, card, cheque]}
  - {name: items, type: list, question: "Which items were billed?"}
files:
  - expect: {vendor: Harbour Print Ltd, number: HP-2041, total: 1458, issued: 2025-03-04, due: 2025-04-03, terms: P30D, method: bank transfer, items: [Posters, Flyers]}
    text: |
      # Invoice

      Vendor: Harbour Print Ltd
      Bill to: Finch & Daughters
      Invoice number: HP-2041
      Invoice date: 4 March 2025
      Due date: 3 April 2025

      | Item | Qty | Amount |
      |---|---|---|
      | Posters | 40 | £315.00 |
      | Flyers | 900 | £900.00 |

      Subtotal: £1,215.00
      VAT (20%): £243.00
      Total: £1,458.00

      Please pay within 30 days by bank transfer.
  - expect: {vendor: Northwind Cooling Inc., number: "77310", total: 2640.5, issued: 2025-01-17, due: 2025-01-31, paid: true, method: card, items: [Compressor replacement, Refrigerant]}
    text: |
      Northwind Cooling Inc.
      12 Dock Road, Tacoma, WA

      INVOICE #77310
      Date: January 17, 2025
      Payment due: January 31, 2025
      Customer: Lakeside Dental

      Items:
      - Compressor replacement
      - Refrigerant

      Subtotal    $2,400.00
      Tax    $240.50
      Amount due    $2,640.50

      Status: PAID (Visa card ending 4417)
  - expect: {vendor: Quill Translations, number: Q-118, total: 820, issued: 2025-05-12, terms: P14D, paid: false, method: cheque}
    text: |
      Dear Ms Albright,

      This is invoice Q-118 from Quill Translations, issued on 12 May 2025. Our fee for the manual comes to €700, and with the express surcharge of €120 the total due is €820. It has not been paid yet. Please send a cheque within 14 days.

      Kind regards,
      Nora Quill
  - expect: {vendor: Tern Logistics GmbH, number: 2025-0093, total: 12400.8, issued: 2025-06-02, due: 2025-07-02, paid: false, method: bank transfer, items: [Sea freight, Customs handling, Storage]}
    text: |
      | Supplier | Tern Logistics GmbH |
      |---|---|
      | Invoice no. | 2025-0093 |
      | Date of issue | 02.06.2025 |
      | Pay by | 02.07.2025 |
      | Paid | no |
      | Payment method | Wire to IBAN DE02 1203 |

      ## Line items

      1. Sea freight
      2. Customs handling
      3. Storage

      Net: 10.420,84 EUR
      Grand total: 12.400,80 EUR
  - expect: {vendor: Brightside Software, number: BS-5521, total: 99, issued: 2025-08-01, paid: true, method: card, items: [Team plan, Extra storage]}
    text: |
      # Receipt from Brightside Software

      Invoice no: BS-5521 | Date: 2025-08-01 | Account: 20931

      We billed you for the Team plan and Extra storage. The total of $99.00 was charged to your Mastercard, and the invoice is paid in full. Your plan renews on 2025-09-01.
  - expect: {vendor: Oakum Joinery, number: "412", total: 3150, issued: 2025-09-23, due: 2025-11-07, terms: P45D, items: [Oak shelving, Fitting]}
    text: |
      From: Oakum Joinery
      To: The Reading Room

      Invoice 412
      Issued 23 September 2025
      Terms: 45 days, so due on 7 November 2025

      Description | Price
      Oak shelving | 2,600
      Fitting | 550
      Total | 3,150

      All work is guaranteed for five years.
  - expect: {}
    text: |
      # Team lunch

      We meet at the noodle bar on Thursday 6 March 2025. Twelve people have said yes so far. Bring an umbrella.
  - expect: {vendor: Pellam Security, number: PS/25/778, total: 540, issued: 2025-02-10, due: 2025-03-12, paid: false, method: bank transfer}
    text: |
      Second reminder

      Pellam Security issued invoice PS/25/778 to you on February 10, 2025. Payment was due on March 12, 2025, and the invoice remains unpaid. The amount outstanding is $540, which includes a late fee of $40. Please transfer it to our bank account.
  - expect: {vendor: Juniper Catering, number: JC-0007, total: 1875.25, issued: 2025-10-20, due: 2025-10-30, terms: P10D, paid: false, method: cheque, items: [Buffet for 60, Coffee service]}
    text: |
      **Seller:** Juniper Catering
      **Buyer:** Halden School
      **Invoice #:** JC-0007
      **Date:** Oct 20, 2025
      **Due:** Oct 30, 2025
      **Payment terms:** Net 10 days

      Billed items
      - Buffet for 60
      - Coffee service

      **Deposit received:** $500.00
      **Balance due:** $1,875.25

      Paid? ☐ Yes ☒ No
      Pay by: ☐ Card ☒ Cheque ☐ Bank transfer
  - expect: {vendor: Vireo Labs, number: VL-3302, total: 48000, issued: 2025-12-01, terms: P60D, items: [Assay development, Stability study]}
    text: |
      ---
      vendor: Vireo Labs
      invoice_number: VL-3302
      invoice_date: 2025-12-01
      purchase_order: PO-99120
      ---

      ## Items

      - Assay development
      - Stability study

      The total amount due is USD 48,000, payable within 60 days. Work took place between 1 September 2025 and 28 November 2025.
