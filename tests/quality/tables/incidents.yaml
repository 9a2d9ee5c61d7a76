# Invented, and model-labelled. A column that a file's `expect` leaves out should be blank.
columns:
  - {name: duration, type: duration, question: "How long did the outage last?"}
  - {name: cause, type: choice, question: "What was the root cause?", options: [bad deploy, expired certificate, disk full, vendor outage, configuration error, traffic spike]}
  - {name: severity, type: number, question: "What was the severity level?"}
  - {name: customers, type: number, question: "How many customers were affected?"}
  - {name: data_loss, type: boolean, question: "Was any data lost?"}
  - {name: rolled_back, type: boolean, question: "Was a release rolled back?"}
  - {name: commander, type: text, question: "Who was the incident commander?"}
  - {name: date, type: date, question: "When did the incident happen?"}
  - {name: open_actions, type: list, question: "Which action items are still open?"}
files:
  - expect: {duration: PT38M, cause: bad deploy, severity: 2, customers: 1200, data_loss: false, rolled_back: true, commander: Mira Osei, date: 2025-02-11, open_actions: [Add a canary stage, Alert on 5xx by route]}
    text: |
      ---
      title: Billing API returned errors
      date: 2025-02-11
      severity: 2
      commander: Mira Osei
      ---

      ## Summary

      Release 8.14 of the billing API shipped with a broken database migration, and requests failed for 38 minutes. Around 1,200 customers could not download invoices. We rolled the release back. No data was lost.

      ## Timeline

      - 10:02 Release 8.14 goes out.
      - 10:09 The alert fires after 5 minutes of errors.
      - 10:40 Traffic is healthy again.

      ## Action items

      - [x] Fix the migration
      - [ ] Add a canary stage
      - [ ] Alert on 5xx by route
  - expect: {duration: PT1H25M, cause: expired certificate, severity: 1, customers: 18000, commander: Tomas Brandt, date: 2025-03-03, open_actions: [Move renewal to the new ACME client]}
    text: |
      # Login unavailable

      **Date:** March 3, 2025
      **Severity:** SEV-1
      **Incident commander:** Tomas Brandt

      The TLS certificate on the login gateway lapsed at midnight. It had been issued for 90 days, and the renewal job had been switched off. Nobody could sign in for 1 hour 25 minutes, which affected 18,000 customers.

      ## Follow-ups

      1. Issue a new certificate (done)
      2. Move renewal to the new ACME client
      3. ~~Add an expiry probe~~
  - expect: {duration: PT3H, cause: disk full, severity: 3, data_loss: true, rolled_back: false, date: 2025-04-22, open_actions: [Rotate debug logs daily, Page at 85% usage]}
    text: |
      Postmortem: metrics ingestion stopped

      On 22 April 2025 the volume under the metrics database ran out of space, because debug logging had been left on for two weeks. Ingestion was down for three hours. The samples sent in that window were lost for good. This was a severity 3 incident. There was no release that day, and nothing was rolled back.

      Next steps

      * Rotate debug logs daily
      * Page at 85% usage
  - expect: {duration: PT52M, cause: vendor outage, severity: 2, customers: 340, data_loss: false, commander: Ana Ruiz, date: 2025-05-09, open_actions: [Contract a second SMS provider]}
    text: |
      # Text messages were not delivered

      | Field | Value |
      |---|---|
      | Date | 2025-05-09 |
      | Severity | 2 |
      | Duration | 52 min |
      | Customers affected | 340 |
      | Data loss | No |
      | Commander | Ana Ruiz |

      ## Root cause

      Our SMS provider, Textway, had a regional failure on their side. Our own systems were healthy, and retried every 30 seconds.

      ## Action items

      | Action | Owner | Status |
      |---|---|---|
      | Show a banner when codes are late | Lee | Done |
      | Contract a second SMS provider | Ana | Open |
  - expect: {duration: PT17M, cause: configuration error, customers: 2500000, rolled_back: false, commander: Priya Nair, date: 2025-06-30, open_actions: []}
    text: |
      # DNS records pointed at the wrong balancer

      Priya Nair ran the response as incident commander.

      At 14:03 on June 30, 2025 an engineer mistyped a setting in the DNS zone file, which sent the storefront to a retired load balancer. The site was unreachable for 17 minutes. We estimate that 2.5 million customers were affected. We did not roll back any release: correcting the setting was enough. The records have a TTL of 5 minutes.

      ## Action items

      - [x] Validate zone files in CI
      - [x] Remove the retired balancer
  - expect: {duration: PT2H10M, cause: traffic spike, severity: 2, data_loss: false, date: 2025-07-14, open_actions: [Raise the autoscaler's ceiling, Queue visitors at the edge]}
    text: |
      Incident review, 14 July 2025
      Severity: 2

      What happened

      A television advert sent twelve times the usual number of visitors to the ticket shop, more than the servers could take. Pages timed out for 2 hours and 10 minutes. All orders were stored safely and no data was lost. We do not know how many people gave up.

      Action items

      - Raise the autoscaler's ceiling - TODO
      - Tell engineering about campaigns - DONE
      - Queue visitors at the edge - in progress
  - expect: {}
    text: |
      # On-call handbook

      The rota changes on Mondays. Keep your laptop charged and acknowledge a page within 5 minutes. If you are unsure, wake the secondary. Expenses for night work go to your manager.
  - expect: {duration: PT9M, cause: bad deploy, customers: 75, rolled_back: true, date: 2025-08-05}
    text: |
      From: Jon Weber
      Subject: Short write-up of this morning
      Date: 5 Aug 2025

      Hi all, the new version of the search service that went out this morning had a null pointer bug and crashed on start. Search was unavailable for nine minutes until I reverted to the previous version. Support heard from 75 affected customers. I'll book 30 minutes on Friday to talk about it.
  - expect: {duration: PT4H, cause: vendor outage, severity: 1, customers: 9400, data_loss: false, commander: Sam Okafor, date: 2025-09-12, open_actions: [Replicate uploads to a second region, Rehearse the failover]}
    text: |
      # INC-88: Uploads failed

      Date: 2025-09-12 · Severity: 1 · Incident commander: Sam Okafor

      ## Impact

      File uploads failed for about four hours. 9,400 of our 60,000 customers tried to upload in that time. Stored files were intact, and there was no data loss.

      ## Cause

      The cloud provider's object storage went down in the region that we use. They published their own report three days later.

      ## Follow-up

      - Replicate uploads to a second region. Open.
      - Link the provider's status page from ours. Done.
      - Rehearse the failover. Not started.
  - expect: {duration: PT45M, cause: disk full, severity: 2, customers: 600, data_loss: true, commander: Elif Kaya, date: 2025-10-01, open_actions: [Prune old snapshots, Restore the missing comments]}
    text: |
      # Comments database went read-only

      - Incident date: 1 October 2025
      - Severity level: 2
      - Outage duration (minutes): 45
      - Lead: Elif Kaya (incident commander)

      Old snapshots filled the data partition to 100%, and the database refused writes. Comments that 600 customers wrote during the outage were permanently lost.

      ### Action items

      ☒ Grow the partition
      ☐ Prune old snapshots
      ☐ Restore the missing comments
  - expect: {cause: expired certificate, severity: 4, customers: 0, date: 2025-11-18, open_actions: [Track internal certificates in the inventory]}
    text: |
      # Staging VPN refused connections

      Date: 18 November 2025
      Severity: 4
      Customers affected: 0

      The VPN's certificate was past its validity date, so clients rejected it. Nobody noted when it began or how long it went on. The replacement is valid for two years.

      ## Open action items

      - Track internal certificates in the inventory

      ## Completed action items

      - Replace the certificate
  - expect: {duration: PT26M, cause: configuration error, severity: 3, data_loss: false, rolled_back: false, commander: Wen Li, date: 2025-12-02}
    text: |
      # Rate limiter blocked the mobile app

      ## Summary

      On 2 December 2025, between 09:14 and 09:40, the mobile app got 429 replies. The disruption lasted 26 minutes and was rated Sev 3. Wen Li was the incident commander.

      ## Why

      The limit had been misconfigured as 10 requests a minute instead of 1,000. It was not related to a deploy, and no rollback was needed. No customer data was lost.
