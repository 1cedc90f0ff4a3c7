// Nothing is fetched without TLS.
permit (principal, action, resource);

forbid (principal, action == fetch::Action::"fetch", resource)
unless { context.input.url like "https://*" };
