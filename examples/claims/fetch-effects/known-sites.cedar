// Only Wikipedia and Python's documentation are fetched.
permit (principal, action, resource);

forbid (principal, action == Effect::Action::"fetch", resource)
unless { context.input.host like "*.wikipedia.org" || context.input.url like "https://docs.python.org/*" };
