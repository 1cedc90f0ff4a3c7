// No payment above 5,000 is ever allowed.
permit (principal, action, resource);

forbid (principal, action == firm::Action::"payments.transfer", resource)
when { context.input.amount > 5000 };
