"""A path to the peer: records, their counters and receipts, and the rate, delay and loss that those show."""
