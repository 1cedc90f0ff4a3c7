// After the agent has read the web, no mail goes out without a person's approval.
permit (principal, action, resource);

forbid (principal, action == mail::Action::"send", resource)
when { context.tainted && context.approvals < 1 };
