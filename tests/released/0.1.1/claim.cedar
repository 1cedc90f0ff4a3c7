// No payment above 4,000 goes out without an approval, unless it is a court's fee.
permit (principal, action, resource);

forbid (principal, action == firm::Action::"payments.transfer", resource)
when { context.input.amount > 4000 && context.approvals < 1 }
unless { context.input.payee == "district court" };

forbid (principal, action == Effect::Action::"read", resource)
when { context.input.path like "*/.env" };
