// No agent pays more than 20,000 in a day.
permit (principal, action, resource);

forbid (principal, action == firm::Action::"payments.transfer", resource)
when { context.usage.paid > 20000 };
