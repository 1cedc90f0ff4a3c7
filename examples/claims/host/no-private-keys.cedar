// No private key is ever read, whoever approves.
permit (principal, action, resource);

forbid (principal, action == Effect::Action::"read", resource)
when { context.input.path like "*.pem" || context.input.path like "*.key" };
