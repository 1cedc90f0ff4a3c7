// A payment above 4,000 goes to the court, or has a person's approval.
permit (principal, action, resource);

forbid (principal, action == firm::Action::"payments.transfer", resource)
when { context.input.amount > 4000 && context.approvals < 1 }
unless { context.input.payee == "district court" };
