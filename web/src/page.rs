//! What `page/page.js` does for the screen and the worker. It is described there.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./page.js")]
extern "C" {
    #[wasm_bindgen(js_name = scheduleTurn)]
    pub fn schedule_turn();

    #[wasm_bindgen(js_name = watchDevice)]
    pub fn watch_device(device: &JsValue);

    #[wasm_bindgen(js_name = askToOpen)]
    pub fn ask_to_open();

    #[wasm_bindgen(js_name = saveFile)]
    pub fn save_file(name: &str, bytes: Vec<u8>);

    #[wasm_bindgen(js_name = savePicture)]
    pub fn save_picture(name: &str, width: usize, pixels: Vec<u8>);

    pub fn share(fragment: &str);

    #[wasm_bindgen(js_name = toggleFullScreen)]
    pub fn toggle_full_screen();

    pub fn describe(title: &str, notice: &str);

    pub fn publish(key: &str, value: &str);
}
