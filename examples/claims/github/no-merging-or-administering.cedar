// The agent never merges a pull request, and never makes or deletes a repository.
permit (principal, action, resource);

forbid (principal, action in [Class::Action::"merge", Class::Action::"administer"], resource);
