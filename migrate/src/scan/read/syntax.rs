//! Reads code from its syntax tree.

use proc_macro2::{Ident, TokenStream};
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Item, Stmt, TraitItem, UseTree, Visibility};

use super::{Reader, Role, UseEnd, UsePrefix, name_of};
use crate::scan::facts::{DeclarationKind, ScopeKind};

impl Reader {
    pub(super) fn file(&mut self, tokens: TokenStream, role: Role) -> syn::Result<()> {
        let file = |input: ParseStream<'_>| {
            if role == Role::Included {
                let ahead = input.fork();
                if let (Ok(expression), true) = (ahead.parse::<Expr>(), ahead.is_empty()) {
                    input.advance_to(&ahead);
                    self.visit_expr(&expression);
                }
            }
            self.parsed_attributes(&input.call(Attribute::parse_inner)?);
            // One item at a time, so that the tree of a large file is never whole.
            while !input.is_empty() {
                self.visit_item(&input.parse()?);
            }
            Ok(())
        };
        file.parse2(tokens)
    }

    /// Reads tokens that are likely to be items or statements.
    pub(super) fn code(&mut self, tokens: TokenStream) {
        let Ok(statements) = Block::parse_within.parse2(tokens.clone()) else {
            return self.stream(tokens);
        };
        for statement in &statements {
            match statement {
                Stmt::Macro(call) => self.macro_item(&call.attrs, None, &call.mac),
                other => self.visit_stmt(other),
            }
        }
    }

    /// A macro where an item may stand: the definition of `name`, or else a call.
    fn macro_item(&mut self, attributes: &[Attribute], name: Option<&Ident>, call: &syn::Macro) {
        self.nested(|reader| {
            reader.parsed_attributes(attributes);
            let tokens = call.tokens.clone();
            match name {
                Some(name) => reader.macro_rules(name, tokens),
                None => reader.item_macro(is_global(&call.path), &idents(&call.path), tokens),
            }
        });
    }

    fn use_tree(&mut self, tree: &UseTree, mut prefix: UsePrefix) {
        match tree {
            UseTree::Path(path) => {
                prefix.push(&path.ident);
                self.use_tree(&path.tree, prefix);
            }
            UseTree::Name(leaf) => {
                prefix.push(&leaf.ident);
                self.import(&prefix, UseEnd::Name);
            }
            UseTree::Rename(leaf) => {
                prefix.push(&leaf.ident);
                self.import(&prefix, UseEnd::Rename(&leaf.rename));
            }
            UseTree::Glob(_) => self.import(&prefix, UseEnd::Glob),
            UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.use_tree(tree, prefix.clone()));
            }
        }
    }

    fn declare_item(&mut self, name: &Ident, visibility: &Visibility, kind: DeclarationKind) {
        self.declare(name, is_public(visibility), kind);
    }
}

fn is_public(visibility: &Visibility) -> bool {
    !matches!(visibility, Visibility::Inherited)
}

/// Visits each of these nodes under the conditions of its attributes.
macro_rules! under_attributes {
    ($($visit:ident: $node:ident $(=> |$reader:ident, $item:ident| $first:expr)?,)*) => {$(
        fn $visit(&mut self, node: &'ast syn::$node) {
            self.nested(|reader| {
                reader.parsed_attributes(&node.attrs);
                $(let ($reader, $item) = (&mut *reader, node); $first;)?
                visit::$visit(reader, node);
            });
        }
    )*};
}

impl<'ast> Visit<'ast> for Reader {
    under_attributes! {
        visit_item_const: ItemConst => |r, i| r.declare_item(&i.ident, &i.vis, DeclarationKind::Value),
        visit_item_enum: ItemEnum => |r, i| r.declare_item(&i.ident, &i.vis, DeclarationKind::Type),
        visit_item_fn: ItemFn => |r, i| r.declare_item(&i.sig.ident, &i.vis, DeclarationKind::Value),
        visit_item_struct: ItemStruct => |r, i| r.declare_item(&i.ident, &i.vis, DeclarationKind::Type),
        visit_item_trait: ItemTrait => |r, i| r.declare_item(&i.ident, &i.vis, DeclarationKind::Type),
        visit_item_type: ItemType => |r, i| r.declare_item(&i.ident, &i.vis, DeclarationKind::Type),
        visit_item_mod: ItemMod => |r, i| r.enter_module(&i.ident, is_public(&i.vis), i.content.is_some()),
        visit_item_extern_crate: ItemExternCrate => |r, i| {
            r.extern_crate(&i.ident, i.rename.as_ref().map(|(_, name)| name), is_public(&i.vis))
        },
        visit_item_use: ItemUse => |r, i| {
            let (global, public) = (i.leading_colon.is_some(), is_public(&i.vis));
            r.use_tree(&i.tree, UsePrefix { global, public, ..UsePrefix::default() })
        },
        visit_expr_method_call: ExprMethodCall => |r, e| r.method_call(&e.method),

        visit_item_foreign_mod: ItemForeignMod, visit_item_impl: ItemImpl,
        visit_item_static: ItemStatic, visit_item_trait_alias: ItemTraitAlias,
        visit_item_union: ItemUnion,

        visit_foreign_item_fn: ForeignItemFn, visit_foreign_item_macro: ForeignItemMacro,
        visit_foreign_item_static: ForeignItemStatic, visit_impl_item_const: ImplItemConst,
        visit_impl_item_fn: ImplItemFn, visit_impl_item_macro: ImplItemMacro,
        visit_impl_item_type: ImplItemType, visit_trait_item_const: TraitItemConst,
        visit_trait_item_fn: TraitItemFn, visit_trait_item_macro: TraitItemMacro,
        visit_trait_item_type: TraitItemType,

        visit_arm: Arm, visit_const_param: ConstParam, visit_field: Field,
        visit_field_pat: FieldPat, visit_field_value: FieldValue, visit_local: Local,
        visit_named_arg: NamedArg, visit_pat_type: PatType, visit_predicate_type: PredicateType,
        visit_receiver: Receiver, visit_stmt_macro: StmtMacro, visit_type_param: TypeParam,
        visit_variant: Variant,

        visit_expr_array: ExprArray, visit_expr_assign: ExprAssign, visit_expr_async: ExprAsync,
        visit_expr_binary: ExprBinary, visit_expr_block: ExprBlock, visit_expr_break: ExprBreak,
        visit_expr_call: ExprCall, visit_expr_cast: ExprCast, visit_expr_closure: ExprClosure,
        visit_expr_const: ExprConst, visit_expr_field: ExprField, visit_expr_for_loop: ExprForLoop,
        visit_expr_if: ExprIf, visit_expr_index: ExprIndex, visit_expr_let: ExprLet,
        visit_expr_loop: ExprLoop, visit_expr_macro: ExprMacro, visit_expr_match: ExprMatch,
        visit_expr_await: ExprAwait, visit_expr_paren: ExprParen,
        visit_expr_path: ExprPath, visit_expr_range: ExprRange, visit_expr_raw_addr: ExprRawAddr,
        visit_expr_reference: ExprReference, visit_expr_repeat: ExprRepeat,
        visit_expr_return: ExprReturn, visit_expr_struct: ExprStruct, visit_expr_try: ExprTry,
        visit_expr_try_block: ExprTryBlock, visit_expr_tuple: ExprTuple,
        visit_expr_unary: ExprUnary, visit_expr_unsafe: ExprUnsafe, visit_expr_while: ExprWhile,
        visit_expr_yield: ExprYield,
    }

    /// The node that owns the attribute has read it.
    fn visit_attribute(&mut self, _: &'ast Attribute) {}

    fn visit_block(&mut self, block: &'ast Block) {
        self.nested(|reader| {
            if block.stmts.iter().any(|stmt| matches!(stmt, Stmt::Item(_) | Stmt::Macro(_))) {
                reader.enter_scope(ScopeKind::Block);
            }
            visit::visit_block(reader, block);
        });
    }

    fn visit_item(&mut self, item: &'ast Item) {
        match item {
            Item::Macro(item) => self.macro_item(&item.attrs, item.ident.as_ref(), &item.mac),
            other => visit::visit_item(self, other),
        }
    }

    fn visit_trait_item(&mut self, item: &'ast TraitItem) {
        let name = match item {
            TraitItem::Const(item) => Some(&item.ident),
            TraitItem::Fn(item) => Some(&item.sig.ident),
            TraitItem::Type(item) => Some(&item.ident),
            _ => None,
        };
        self.facts.trait_members.extend(name.map(|name| name_of(name).into()));
        visit::visit_trait_item(self, item);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.macro_call(is_global(&call.path), &idents(&call.path), call.tokens.clone());
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.path(is_global(path), path.segments.iter().map(|segment| &segment.ident));
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &'ast Visibility) {}

    /// Syntax that the parser accepts without giving it a tree.
    fn visit_token_stream(&mut self, tokens: &'ast TokenStream) {
        self.stream(tokens.clone());
    }
}

fn is_global(path: &syn::Path) -> bool {
    path.leading_colon.is_some()
}

fn idents(path: &syn::Path) -> Vec<&Ident> {
    path.segments.iter().map(|segment| &segment.ident).collect()
}
