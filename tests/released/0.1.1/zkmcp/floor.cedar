// Public: the card carries this in the clear, and no private rule overrides it.

@reason("No payment may be above 5,000")
forbid (principal, action == firm::Action::"payments.transfer", resource)
unless { context.input.amount <= 5000 };

permit (principal, action, resource);
