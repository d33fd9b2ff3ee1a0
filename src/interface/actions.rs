//! What keys and buttons do. One table feeds both, and the help.

use egui::{Key, KeyboardShortcut, Modifiers, Response, Ui};

use super::dialogs::Dialog;
use super::icons::Icon;
use super::widgets::IconButton;
use super::{Interface, Theme};
use crate::player::session::{Change, Command, Tool};
use crate::player::{Coloring, Overlay};
use crate::{Edit, Recipe};

/// Heating multiplies the kinetic energy by this, and cooling undoes that.
const HEATING: f64 = 1.25;

pub(super) const COLORINGS: [(Coloring, &str); 6] = [
    (Coloring::Own, "Own colours"),
    (Coloring::Species, "Species"),
    (Coloring::Speed, "Speed"),
    (Coloring::CollisionRate, "Collision rate"),
    (Coloring::Psi6, "Crystal order ψ₆"),
    (Coloring::Origin, "Where it started"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Pause,
    Step,
    Back,
    NextCollision,
    Restart,
    Heat,
    Cool,
    Use(Tool),
    Snap,
    Delete,
    Undo,
    Redo,
    StartHere,
    Reset,
    Scenes,
    NextScene,
    New,
    Fit,
    Follow,
    NextColoring,
    Show(Overlay),
    Rescale,
    Light,
    Large,
    Sidebar,
    Caption,
    Help,
    // The host carries out the rest.
    Open,
    SaveAs,
    Share,
    PictureAs,
    Film,
    SaveScene,
    SaveCheckpoint,
    SavePicture,
    FullScreen,
    Quit,
}

/// An action with its key, label and explanation.
pub(super) struct Entry(pub Action, pub Option<KeyboardShortcut>, pub &'static str, pub &'static str);

const fn key(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::NONE, key))
}

const fn command(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}

#[rustfmt::skip]
pub(super) const GROUPS: [(&str, &[Entry]); 4] = [
    ("Play", &[
        Entry(Action::Pause, key(Key::Space), "Play or pause", "Play or pause"),
        Entry(Action::Step, key(Key::ArrowRight), "Step", "Go one frame on"),
        Entry(Action::Back, key(Key::ArrowLeft), "Back", "Rewind by half a second"),
        Entry(Action::NextCollision, key(Key::N), "Next hit", "Jump to the next collision of two balls"),
        Entry(Action::Restart, key(Key::R), "Restart", "Replay your experiment from its start, with your settings and changes"),
        Entry(Action::Heat, key(Key::ArrowUp), "Heat", "Add a quarter to the kinetic energy"),
        Entry(Action::Cool, key(Key::ArrowDown), "Cool", "Take a fifth of the kinetic energy away"),
        Entry(Action::Scenes, key(Key::O), "Scenes", "Choose a scene"),
        Entry(Action::NextScene, key(Key::PageDown), "Next scene", "Go to the next scene of the list"),
    ]),
    ("Build", &[
        Entry(Action::Use(Tool::Move), key(Key::Num1), "Move", "Click to select. Drag a ball, an arrow's tip, a wall or a piston"),
        Entry(Action::Use(Tool::Ball), key(Key::Num2), "Ball", "Click to add a ball, and drag to aim it"),
        Entry(Action::Use(Tool::Stir), key(Key::Num3), "Stir", "Drag to stir the balls"),
        Entry(Action::Use(Tool::Wall), key(Key::Num4), "Wall", "Drag to draw a wall"),
        Entry(Action::Use(Tool::Peg), key(Key::Num5), "Peg", "Click to add a fixed circle, and drag to size it"),
        Entry(Action::Use(Tool::Erase), key(Key::Num6), "Erase", "Click or drag to delete balls, walls and pegs"),
        Entry(Action::Snap, key(Key::X), "Snap", "Keep dragged things to a grid"),
        Entry(Action::Delete, key(Key::Delete), "Delete", "Delete what is selected"),
        Entry(Action::Undo, command(Key::Z), "Undo", "Go back to just before your last change"),
        Entry(Action::Redo, command(Key::Y), "Redo", "Bring back what was undone"),
        Entry(Action::StartHere, None, "Start from here", "Make this moment the start, and set the clock to 0"),
        Entry(Action::Reset, None, "Reset scene", "Drop all your changes, and open the scene as it came"),
    ]),
    ("Look", &[
        Entry(Action::Fit, key(Key::F), "Whole box", "Show the whole box"),
        Entry(Action::Follow, key(Key::L), "Follow", "Keep the selected ball in the middle"),
        Entry(Action::NextColoring, key(Key::C), "Next colours", "Change what colours show"),
        Entry(Action::Show(Overlay::Arrows), key(Key::V), "Velocity arrows", "Show velocities"),
        Entry(Action::Show(Overlay::Trails), key(Key::T), "Trails", "Show where some of the balls have been"),
        Entry(Action::Show(Overlay::Momenta), None, "Momentum arrows", "Show the momenta of up to 16 balls"),
        Entry(Action::Show(Overlay::CentreOfMass), None, "Centre of mass", "Mark the centre of mass"),
        Entry(Action::Show(Overlay::Counter), None, "Collision counter", "Count the collisions in large digits"),
        Entry(Action::Show(Overlay::Sides), None, "Left and right counts", "Count each species in each half"),
        Entry(Action::Show(Overlay::BellCurve), None, "Bell curve", "Fit a normal distribution to the balls that have landed"),
        Entry(Action::Show(Overlay::Grid), key(Key::G), "Search grid", "Show the tiles and cells in which neighbours are found"),
        Entry(Action::Rescale, None, "Refit the scales", "Fit arrows, colours and the histogram to the present speeds"),
        Entry(Action::Light, key(Key::D), "Light theme", "Dark on light, for a bright room"),
        Entry(Action::Large, key(Key::B), "Projector size", "Larger text and controls"),
        Entry(Action::Sidebar, key(Key::M), "Side panel", "Show or hide the plots and settings"),
        Entry(Action::Caption, None, "Caption", "Show or hide the title, the caption and the hint"),
        Entry(Action::FullScreen, key(Key::F11), "Full screen", "Fill the screen"),
    ]),
    ("Files", &[
        Entry(Action::New, command(Key::N), "New empty box", "Build a scene of your own"),
        Entry(Action::Open, command(Key::O), "Open…", "Open a scene, a ball file or a checkpoint"),
        Entry(Action::SaveAs, command(Key::S), "Save as…", "Save this moment as a scene file"),
        Entry(Action::Share, None, "Share", "Copy a link that opens this scene, with your changes"),
        Entry(Action::PictureAs, command(Key::P), "Save a picture…", "Save what the box shows"),
        Entry(Action::Film, command(Key::R), "Record a film…", "Record what plays as a GIF or an MP4, or stop that"),
        Entry(Action::SaveScene, key(Key::S), "Quick save", "Save a scene in the current folder"),
        Entry(Action::SavePicture, key(Key::P), "Quick picture", "Save a picture in the current folder"),
        Entry(Action::SaveCheckpoint, key(Key::K), "Checkpoint", "Save the exact state, from which the very same run goes on"),
        Entry(Action::Help, key(Key::H), "Help", "Show the keys and what the mouse does"),
        Entry(Action::Quit, key(Key::Q), "Quit", "Close the window"),
    ]),
];

fn entries() -> impl Iterator<Item = &'static Entry> {
    GROUPS.iter().flat_map(|group| group.1)
}

pub(super) fn key_name(context: &egui::Context, shortcut: KeyboardShortcut) -> String {
    match shortcut.logical_key {
        Key::ArrowLeft => "←".into(),
        Key::ArrowRight => "→".into(),
        Key::ArrowUp => "↑".into(),
        Key::ArrowDown => "↓".into(),
        key if shortcut.modifiers.is_none() => key.name().into(),
        key => format!("{}+{}", if context.os().is_mac() { "Cmd" } else { "Ctrl" }, key.name()),
    }
}

impl Action {
    pub(super) fn entry(self) -> &'static Entry {
        entries().find(|entry| entry.0 == self).expect("the table has every action")
    }
}

impl Interface {
    /// Keys are taken before the widgets see them, so that Space does not also press a button.
    pub(super) fn take_keys(&mut self, ui: &Ui) {
        if ui.ctx().text_edit_focused() {
            return;
        }
        let others = [
            (Action::Redo, KeyboardShortcut::new(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z)),
            (Action::Delete, KeyboardShortcut::new(Modifiers::NONE, Key::Backspace)),
        ];
        for (action, shortcut) in others.into_iter().chain(entries().filter_map(|entry| Some((entry.0, entry.1?)))) {
            for _ in 0..ui.input_mut(|input| input.count_and_consume_key(shortcut.modifiers, shortcut.logical_key)) {
                self.act(action);
                self.commands.push(Command::Settle);
            }
        }
        if self.dialog.is_none() && ui.input(|input| input.key_pressed(Key::Escape)) {
            self.tool = Tool::Move;
            self.send(Command::Deselect);
        }
    }

    pub(super) fn is_on(&self, action: Action) -> bool {
        match action {
            Action::Use(tool) => self.tool == tool,
            Action::Snap => self.snaps,
            Action::Follow => self.stage.follows,
            Action::Show(overlay) => self.view.overlays.contains(&overlay),
            Action::Light => self.theme == Theme::Light,
            Action::Large => self.is_large,
            Action::Sidebar => self.has_sidebar,
            Action::Caption => self.has_caption,
            _ => false,
        }
    }

    /// Gives a widget its action's explanation, and acts if it was clicked.
    pub(super) fn bind(&mut self, response: Response, action: Action) {
        let Entry(_, shortcut, _, explanation) = action.entry();
        let keys = shortcut.map(|shortcut| format!(" ({})", key_name(&response.ctx, shortcut))).unwrap_or_default();
        if response.on_hover_text(format!("{explanation}{keys}")).clicked() {
            self.act(action);
        }
    }

    pub(super) fn button(&mut self, ui: &mut Ui, action: Action) {
        let button = ui.add(egui::Button::new(action.entry().2).selected(self.is_on(action)));
        self.bind(button, action);
    }

    pub(super) fn icon_button(&mut self, ui: &mut Ui, action: Action, icon: Icon, has_label: bool) {
        let label = if has_label { action.entry().2 } else { "" };
        let button = IconButton { icon, label, is_on: self.is_on(action) }.wide(ui, 0.0);
        self.bind(button, action);
    }

    pub(super) fn switch(&mut self, ui: &mut Ui, action: Action) {
        let switch = ui.checkbox(&mut self.is_on(action), action.entry().2);
        self.bind(switch, action);
    }

    pub(super) fn menu_item(&mut self, ui: &mut Ui, action: Action) {
        if !self.hidden.contains(&action) {
            let Entry(_, shortcut, label, _) = action.entry();
            let keys = shortcut.map(|shortcut| key_name(ui.ctx(), shortcut)).unwrap_or_default();
            let item = ui.add(egui::Button::new(*label).shortcut_text(keys));
            self.bind(item, action);
        }
    }

    pub fn act(&mut self, action: Action) {
        let status = &self.report.status;
        let toggle = |dialog: Dialog| (self.dialog != Some(dialog)).then_some(dialog);
        match action {
            _ if self.hidden.contains(&action) => {}
            Action::Pause => self.send(Command::TogglePause),
            Action::Step => self.send(Command::Step),
            Action::Back => self.send(Command::Back),
            Action::NextCollision => self.send(Command::NextCollision),
            Action::Restart => self.send(Command::Restart),
            Action::Heat | Action::Cool => {
                let factor = if action == Action::Heat { HEATING } else { HEATING.recip() };
                let held = status.gas.held_temperature.map(|held| Change::holding(&status.world, held * factor));
                self.send(Command::Change(Change::Edit(Edit::Heat(factor))));
                self.commands.extend(held.map(Command::Change));
            }
            Action::Use(tool) => self.tool = tool,
            Action::Snap => {
                self.snaps ^= true;
                self.send(Command::Snap(self.snaps));
            }
            Action::Delete => self.send(Command::Delete),
            Action::Undo => self.send(Command::Undo),
            Action::Redo => self.send(Command::Redo),
            Action::StartHere => self.send(Command::StartHere),
            Action::Reset => self.send(Command::Reset),
            Action::Scenes => self.dialog = toggle(Dialog::Scenes),
            Action::NextScene => {
                let next = Recipe::BUILTIN.iter().position(|scene| scene.0 == status.name).map_or(0, |at| at + 1);
                self.send(Command::Load(Recipe::BUILTIN[next % Recipe::BUILTIN.len()].0.into()));
            }
            Action::New => self.send(Command::Load("empty".into())),
            Action::Fit => self.stage.fit(),
            Action::Follow => self.stage.toggle_following(),
            Action::NextColoring => {
                let index = COLORINGS.iter().position(|coloring| Some(coloring.0) == self.view.color).unwrap_or(0);
                self.view.color = Some(COLORINGS[(index + 1) % COLORINGS.len()].0);
            }
            Action::Show(overlay) if self.is_on(action) => self.view.overlays.retain(|&shown| shown != overlay),
            Action::Show(overlay) => self.view.overlays.push(overlay),
            Action::Rescale => self.send(Command::Rescale),
            Action::Light => {
                self.theme = if self.theme == Theme::Dark { Theme::Light } else { Theme::Dark };
                self.send(Command::Theme(self.theme));
            }
            Action::Large => self.is_large ^= true,
            Action::Sidebar => self.has_sidebar ^= true,
            Action::Caption => self.has_caption ^= true,
            Action::Help => self.dialog = toggle(Dialog::Help),
            Action::Quit if status.has_unsaved_work && self.dialog != Some(Dialog::Unsaved) => {
                self.dialog = Some(Dialog::Unsaved);
            }
            _ => self.requests.push(action),
        }
    }
}
