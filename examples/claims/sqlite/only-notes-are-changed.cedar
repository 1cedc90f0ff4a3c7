// No table but the notes is ever changed by a statement that is understood.
permit (principal, action, resource);

forbid (principal, action == Effect::Action::"sql", resource)
unless { context.input.verb == "select" || context.input.table == "main.notes" };
