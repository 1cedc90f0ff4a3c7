// The agent never approves a pull request.
permit (principal, action, resource);

forbid (principal, action == github::Action::"pull_request_review_write", resource)
when { context.input.event == "approve" };
