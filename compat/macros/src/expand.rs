//! Rewrites an `async fn` as a plain one that builds a runtime and blocks on the old body.

use proc_macro::{Literal, Span, TokenStream, TokenTree};

use crate::crate_path;
use crate::function::Function;
use crate::options::{Attribute, Flavor, Options, Runtimes};
use crate::tokens::{Error, braces, code, flatten, is_punct, is_word, single};

pub(crate) fn expand(
    attribute: Attribute,
    runtimes: Runtimes,
    arguments: TokenStream,
    item: TokenStream,
) -> TokenStream {
    let function = match Function::parse(item.clone()) {
        Ok(function) => function,
        Err(error) => return [error.into_tokens(), item].into_iter().collect(),
    };
    match check(attribute, &function).and_then(|()| runtime(attribute, runtimes, arguments)) {
        Ok(runtime) => rewrite(attribute, function, code("$0.block_on(body)", here(), &[runtime])),
        // The function stays, so that there is one error only, and an editor still knows the body.
        Err(error) => {
            let unreachable = code("{ let _ = body; ::core::unreachable!() }", here(), &[]);
            [error.into_tokens(), rewrite(attribute, function, unreachable)].into_iter().collect()
        }
    }
}

fn here() -> Span {
    Span::call_site()
}

fn check(attribute: Attribute, function: &Function) -> Result<(), Error> {
    match attribute {
        Attribute::Main if is_word(&function.name, "main") && function.has_parameters => {
            Err(Error::new(function.name.span(), "the main function cannot accept arguments"))
        }
        Attribute::Main => Ok(()),
        Attribute::Test => function.test_attribute().map_or(Ok(()), |span| {
            Err(Error::new(span, "second test attribute is supplied: remove this one"))
        }),
    }
}

/// The expression that builds the runtime which the arguments ask for.
fn runtime(
    attribute: Attribute,
    runtimes: Runtimes,
    arguments: TokenStream,
) -> Result<TokenStream, Error> {
    let arguments = flatten(arguments);
    let texts: Vec<String> = arguments.iter().map(ToString::to_string).collect();
    let options = Options::parse(attribute, runtimes, &texts).map_err(|mistake| {
        Error::new(mistake.at.map_or_else(here, |at| arguments[at].span()), mistake.message)
    })?;

    let path = match &options.crate_path {
        Some(path) => path_tokens(&path.value, arguments[path.at].span())?,
        None => path_tokens(&crate_path::from_attribute(here().source_text().as_deref()), here())?,
    };
    let flavor = options.flavor(attribute);
    let constructor = match flavor {
        Flavor::MultiThread => "$0::runtime::Builder::new_multi_thread()",
        _ if options.leave_flavor_open(attribute) => "$0::runtime::Builder::__new_for_test()",
        _ => "$0::runtime::Builder::new_current_thread()",
    };
    let mut builder = code(constructor, here(), std::slice::from_ref(&path));

    // Each call is located at its argument: that is where a missing feature is reported.
    if let Some(count) = options.worker_threads {
        let value = single(Literal::usize_unsuffixed(count.value));
        builder.extend(code(".worker_threads($0)", arguments[count.at].span(), &[value]));
    }
    // "ignore" is the default, and so needs no `tokio_unstable`.
    if let Some(given) = options.unhandled_panic.filter(|given| given.value) {
        let call = ".unhandled_panic($0::runtime::UnhandledPanic::ShutdownRuntime)";
        builder.extend(code(call, arguments[given.at].span(), &[path]));
    }
    for (call, at) in [
        (".start_paused($0)", options.start_paused.map(|given| given.at)),
        (".name($0)", options.name.map(|given| given.at)),
    ] {
        if let Some(value) = at.map(|at| &arguments[at]) {
            builder.extend(code(call, value.span(), &[single(value.clone())]));
        }
    }

    let build = match flavor {
        Flavor::Local => "build_local(::core::default::Default::default())",
        _ => "build()",
    };
    let template = format!("$0.enable_all().{build}.expect(\"Failed building the Runtime\")");
    Ok(code(&template, here(), &[builder]))
}

fn path_tokens(path: &str, span: Span) -> Result<TokenStream, Error> {
    let tokens: TokenStream =
        path.parse().map_err(|_| Error::new(span, format!("`{path}` is not a path")))?;
    let relocate = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    Ok(tokens.into_iter().map(relocate).collect())
}

/// The plain function. It stores the old body in `body`, and returns the value of `run`.
fn rewrite(attribute: Attribute, function: Function, run: TokenStream) -> TokenStream {
    let future = future(&function);
    let store = match attribute {
        Attribute::Main => "let body = $0;",
        // With the type erased, all the tests of a crate share one copy of `block_on`.
        Attribute::Test => {
            "let body: ::core::pin::Pin<&mut dyn ::core::future::Future<Output = _>> =
                ::core::pin::pin!($0);"
        }
    };
    let is_marked = function.test_attribute().is_some();

    let mut body: TokenStream = function.inner_attributes.into_iter().collect();
    body.extend([code(store, here(), &[future])]);
    // A statement, so that the runtime is dropped before the parameters in every edition.
    body.extend([code(
        "#[allow(clippy::expect_used, clippy::needless_return, clippy::unwrap_in_result)]
         #[allow(clippy::diverging_sub_expression, unreachable_code)]
         { return $0; }",
        here(),
        &[run],
    )]);

    let mut item: TokenStream = function.attributes.into_iter().collect();
    if attribute == Attribute::Test && !is_marked {
        // It comes last, where the attribute macros before it can see it.
        item.extend([code("#[::core::prelude::v1::test]", here(), &[])]);
    }
    item.extend(function.signature);
    item.extend([braces(body, function.body_span)]);
    item
}

/// The old body as an `async` block. The braces keep the user's span, and with it their edition.
fn future(function: &Function) -> TokenStream {
    let mut block = braces(function.statements.clone(), function.body_span);
    let output: TokenStream = match &function.return_type[..] {
        [] => code("()", here(), &[]),
        written => written.iter().cloned().collect(),
    };
    if is_nameable(output.clone()) {
        // A block cannot declare its output, but a first `return` that never runs settles it. Then
        // coercions and type errors are those of an `async fn`. The label keeps `unused_braces` away.
        let template =
            "if let ::core::option::Option::Some(output) = ::core::option::Option::None::<$0> {
                            return output;
                        }
                        'body: $1";
        block = braces(code(template, here(), &[output, block]), function.body_span);
    }
    [single(function.async_keyword.clone()), block].into_iter().collect()
}

/// Whether a return type can be written in an expression: `impl Trait` and `!` cannot, and a macro
/// may hide either.
fn is_nameable(output: TokenStream) -> bool {
    output.into_iter().all(|token| match token {
        TokenTree::Group(group) => is_nameable(group.stream()),
        token => !is_word(&token, "impl") && !is_punct(&token, '!'),
    })
}
