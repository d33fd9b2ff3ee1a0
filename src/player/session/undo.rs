//! Undo and redo. A step holds the whole of a session's past, cut down to its start and its present.

use super::{Loaded, Session};
use crate::Result;
use crate::player::SceneView;
use crate::player::timeline::{MOST_BALLS, Timeline};

const MOST_STEPS: usize = 200;

pub(super) struct UndoStep {
    timeline: Timeline,
    loaded: Loaded,
    count: Option<u64>,
    view: SceneView,
    opening: u64,
    speed: f64,
    has_unsaved_work: bool,
}

#[derive(Default)]
pub(super) struct UndoHistory {
    pub done: Vec<UndoStep>,
    pub undone: Vec<UndoStep>,
    /// A gesture's first change has been noted, and the others belong to the same step.
    is_in_gesture: bool,
}

impl UndoHistory {
    pub fn settle(&mut self) {
        self.is_in_gesture = false;
    }

    pub fn push(&mut self, step: Option<UndoStep>) {
        let Some(step) = step else { return };
        self.is_in_gesture = true;
        self.undone.clear();
        self.done.push(step);
        let mut balls = 0;
        let fits = |step: &&UndoStep| {
            balls += step.timeline.last().snapshot.ball_count();
            balls <= MOST_BALLS / 2
        };
        let kept = self.done.iter().rev().take_while(fits).count().clamp(1, MOST_STEPS);
        self.done.drain(..self.done.len() - kept);
    }
}

impl Session {
    fn undo_step(&self) -> Result<UndoStep> {
        Ok(UndoStep {
            timeline: self.player.bookmark()?,
            loaded: self.loaded.clone(),
            count: self.count,
            view: self.view.clone(),
            opening: self.opening,
            speed: self.player.speed,
            has_unsaved_work: self.has_unsaved_work,
        })
    }

    /// The present, unless this gesture already has its step.
    pub(super) fn step_to_remember(&self) -> Result<Option<UndoStep>> {
        (!self.history.is_in_gesture).then(|| self.undo_step()).transpose()
    }

    /// Lets what comes next be undone.
    pub(super) fn remember(&mut self) -> Result<()> {
        self.step_to_remember().map(|step| self.history.push(step))
    }

    /// Goes back to the moment before the last change, or forward to where that was undone, and pauses.
    pub(super) fn undo(&mut self, is_redo: bool) -> Result<()> {
        let present = self.undo_step()?;
        let UndoHistory { done, undone, is_in_gesture } = &mut self.history;
        let (from, to) = if is_redo { (undone, done) } else { (done, undone) };
        let Some(step) = from.pop() else { return Ok(()) };
        to.push(present);
        *is_in_gesture = false;
        if std::mem::replace(&mut self.opening, step.opening) != step.opening {
            self.view = step.view;
            self.player.speed = step.speed;
            self.usual_speed = step.loaded.presentation.speed_for(&step.loaded.scene);
            self.painter.scales = None;
            self.player.check = None;
            self.serial += 1;
        }
        self.loaded = step.loaded;
        self.count = step.count;
        self.has_unsaved_work = step.has_unsaved_work;
        self.selected = None;
        self.grip = None;
        self.player.set_paused(true);
        self.player.take_up(step.timeline)?;
        self.forget_run();
        if self.player.check.is_none() { self.choose_check() } else { Ok(()) }
    }
}
