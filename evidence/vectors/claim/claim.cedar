// No payment of more than 4,000 went out without a person's approval.
permit (principal, action, resource);

forbid (principal, action == firm::Action::"payments.transfer", resource)
when { context.input.amount > 4000 && context.approvals < 1 };
