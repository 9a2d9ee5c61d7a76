# Invented, and model-labelled. A column that a file's `expect` leaves out should be blank.
columns:
  - {name: candidate, type: text, question: "Who is being offered the job?"}
  - {name: role, type: text, question: "What is the job title?"}
  - {name: salary, type: number, question: "What is the annual salary?"}
  - {name: start, type: date, question: "When does the job start?"}
  - {name: probation, type: duration, question: "How long is the probation period?"}
  - {name: notice, type: duration, question: "How much notice must be given to leave?"}
  - {name: remote, type: boolean, question: "Can the employee work remotely?"}
  - {name: bonus, type: boolean, question: "Is there a bonus?"}
  - {name: hours, type: choice, question: "Is the job full-time or part-time?", options: [full-time, part-time]}
  - {name: benefits, type: list, question: "What benefits are offered?"}
files:
  - expect: {candidate: Lena Marsh, role: Data Analyst, salary: 52000, start: 2025-04-07, probation: P3M, notice: P1M, remote: true, hours: full-time, benefits: [private health insurance, a pension, a bicycle allowance]}
    text: |
      12 March 2025

      Dear Lena Marsh,

      We are pleased to offer you the full-time position of Data Analyst at Corvid Energy, starting on 7 April 2025. Your salary will be £52,000 a year. The first three months are a probationary period. After that, either of us may end the employment with one month's notice.

      You may work remotely up to three days a week. Your benefits include private health insurance, a pension and a bicycle allowance. You get 25 days of holiday. Please reply by 21 March 2025.
  - expect: {candidate: Omar Haddad, role: Warehouse Supervisor, salary: 61500, start: 2025-06-02, probation: P90D, remote: false, bonus: true, hours: full-time, benefits: [Dental cover, 401(k) match]}
    text: |
      # Offer of employment

      Candidate: Omar Haddad
      Position: Warehouse Supervisor
      Start date: June 2, 2025
      Base salary: $61,500 per year
      Schedule: Full time, 40 hours a week
      Probation: 90 days

      This job is on site, and remote work is not possible. You will receive a signing bonus of $3,000.

      ## Benefits

      - Dental cover
      - 401(k) match
  - expect: {candidate: Ingrid Sol, role: Library Assistant, salary: 18400, start: 2025-09-01, notice: P4W, bonus: false, hours: part-time}
    text: |
      The Town of Ashby offers Ingrid Sol a post as Library Assistant from 1 September 2025. The post is part time, at 18 hours a week, and pays €18,400 annually. It carries no bonus. You must give four weeks' notice if you resign. The post is funded for two years.
  - expect: {candidate: Dev Patel, role: Staff Engineer, salary: 185000, start: 2026-01-12, notice: P2W, remote: true, bonus: true, benefits: [medical insurance, stock options, parental leave]}
    text: |
      Hi Dev Patel,

      Great news: we'd love you to join Lumen as a Staff Engineer! Your first day would be January 12, 2026. We're offering $185k a year, plus a yearly bonus of up to 10%. We're a fully remote company, so work from wherever you like. We provide medical insurance, stock options, and parental leave. If you ever decide to go, we ask for two weeks' notice. This offer is good for 7 days.
  - expect: {candidate: Carla Voss, role: Night Nurse, salary: 47250, probation: P6M, notice: P3M, remote: false, hours: part-time, benefits: [Free parking, Subsidised meals, Training budget]}
    text: |
      Terms of appointment

      1. Appointee. This offer is made to Carla Voss.

      2. Title. You will be employed as Night Nurse, on a part-time basis.

      3. Commencement. The starting date is to be agreed.

      4. Pay. Your annual salary is £47,250. Overtime is paid at £31 an hour.

      5. Probation. Your appointment is subject to a probationary period of six (6) months, during which the notice period is one week.

      6. Notice. Thereafter you must give three (3) months' written notice to leave.

      7. Place of work. You cannot work remotely.

      8. Benefits. You are entitled to:
      (a) Free parking;
      (b) Subsidised meals; and
      (c) Training budget.
  - expect: {candidate: Hugo Lindqvist, role: Sales Manager, salary: 74000, start: 2025-11-03, probation: P4M, notice: P60D, remote: true, bonus: false, hours: full-time, benefits: [Company car, Phone, Gym]}
    text: |
      | Name | Hugo Lindqvist |
      |---|---|
      | Job title | Sales Manager |
      | Employment type | Full-time |
      | First day | 2025-11-03 |
      | Annual salary | 74 000 EUR |
      | Trial period | 4 months |
      | Notice period | 60 days |
      | Remote | Yes |
      | Bonus | None |
      | Benefits | Company car, Phone, Gym |
  - expect: {}
    text: |
      # Parking

      The north car park is closed for two weeks from 5 May 2025 while it is resurfaced. The work costs £14,000. Use the street behind the canteen.
  - expect: {candidate: Yuki Tanabe, role: Junior Designer, start: 2025-08-18, probation: P8W, hours: part-time}
    text: |
      Dear Yuki Tanabe,

      Thank you for meeting us on 22 July 2025. We would like to hire you as a Junior Designer for three days a week, part-time, beginning 18 August 2025. We will review how things are going at the end of an eight-week probation. We will write separately about pay.
