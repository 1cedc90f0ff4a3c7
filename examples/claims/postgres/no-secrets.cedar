// No statement that is understood names the table of secrets.
permit (principal, action, resource);

forbid (principal, action == Effect::Action::"sql", resource)
when { context.input.table == "public.secrets" };
