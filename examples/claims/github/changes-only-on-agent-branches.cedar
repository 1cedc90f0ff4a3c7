// Only branches under agent/ are changed, and only in the repositories of acme.
permit (principal, action, resource);

forbid (principal, action in Class::Action::"change", resource)
unless { context.input.owner == "acme" && context.input.branch like "agent/*" };
