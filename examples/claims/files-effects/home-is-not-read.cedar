// Nothing in the home folder is read, unless it is in the workspace.
permit (principal, action, resource);

forbid (principal, action == Effect::Action::"read", resource)
when { context.input.path like "$HOME/*" };
