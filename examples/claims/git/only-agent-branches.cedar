// The agent never checks out the main branch.
permit (principal, action, resource);

forbid (principal, action == git::Action::"git_checkout", resource)
when { context.input.branch == "main" };
