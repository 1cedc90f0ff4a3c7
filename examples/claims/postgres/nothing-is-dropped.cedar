// No statement that is understood drops a table or deletes a row.
permit (principal, action, resource);

forbid (principal, action == Effect::Action::"sql", resource)
when { ["delete", "drop", "truncate"].contains(context.input.verb) };
