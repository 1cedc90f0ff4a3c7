// A URL can carry data out, so only known sites are read. Put your own in their place.

@id("Wikipedia, in any language")
permit (principal, action == Effect::Action::"fetch", resource == Server::"fetch")
when { context.input.host like "*.wikipedia.org" && context.input.url like "https://*" };

@id("the Python 3 manual")
permit (principal, action == Effect::Action::"fetch", resource == Server::"fetch")
when { context.input.url like "https://docs.python.org/3/*" };
