"""A few invented incident reports, shared by the API tests."""

CHECKOUT = (
    "# Checkout outage\n\nOn 3 March checkout stalled for forty minutes. "
    "Checkout stalled because the service exhausted its database connection pool. "
    "The on-call engineer raised the pool size from 50 to 200."
)
CERTIFICATE = (
    "# Expired certificate\n\nThe mobile app could not sign in on 9 April. "
    "The TLS certificate of the login gateway had expired, and nobody received the renewal reminder."
)
DISK = (
    "# Full disk\n\nThe warehouse printer queue stopped on 21 May. "
    "Its server ran out of disk space, because old label images were never removed."
)
REPORTS = {"/incidents/checkout.md": CHECKOUT, "/incidents/certificate.md": CERTIFICATE, "/ops/disk.md": DISK}
WHY = "Why did checkout stall?"

ORDERS = "Order,Region,Amount\nA1,North,20\nA2,South,30\nA3,North,40\nA4,South,5\n"
BY_AIR = "What is the total amount of orders shipped by air?"
