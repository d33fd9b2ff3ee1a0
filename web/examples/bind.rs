//! `bind MODULE FOLDER` writes a compiled module and its JavaScript bindings into a folder.
//!
//! wasm-bindgen's own command would do, but takes minutes to build and must match the lock file's version.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, folder] = &arguments[..] else { return Err("usage: bind MODULE FOLDER".into()) };
    let mut bindings = wasm_bindgen_cli_support::Bindgen::new();
    bindings.input_path(module).out_name("carom").web(true)?.omit_default_module_path(false);
    Ok(bindings.typescript(true).remove_name_section(true).generate(folder)?)
}
