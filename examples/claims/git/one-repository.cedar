// Nothing is changed in any repository but /repo.
permit (principal, action, resource);

forbid (principal, action in Class::Action::"change", resource)
unless { context.input.repository == "/repo" };
