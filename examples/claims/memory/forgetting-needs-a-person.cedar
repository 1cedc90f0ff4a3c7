// Nothing is deleted without a person's approval.
permit (principal, action, resource);

forbid (principal, action in Class::Action::"remove", resource)
when { context.approvals == 0 };
