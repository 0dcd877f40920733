//! Takes the terminal over, and gives it back however the browser ends.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, panic, thread};

use ratatui::crossterm::cursor::Show;
use ratatui::crossterm::event::{DisableMouseCapture, EnableMouseCapture};
use ratatui::crossterm::execute;
use ratatui::crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use ratatui::prelude::CrosstermBackend;
use ratatui::{DefaultTerminal, Frame};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, raise};

use crate::platform;
use crate::record::Interrupts;

/// It is a static because the panic hook and the signal thread must know too.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub fn is_available() -> bool {
    io::stdout().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub struct Terminal {
    screen: DefaultTerminal,
    /// The handlers of an earlier recording would end the process before the terminal is restored.
    _interrupts: Interrupts,
}

impl Terminal {
    pub fn take() -> io::Result<Self> {
        let terminal = Self {
            screen: DefaultTerminal::new(CrosstermBackend::new(io::stdout()))?,
            _interrupts: Interrupts::catch()?,
        };
        restore_on_panic();
        restore_on_signals()?;
        enter()?;
        Ok(terminal)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.screen.draw(paint).map(drop)
    }

    /// Makes the next drawing start from a blank screen.
    pub fn forget_contents(&mut self) -> io::Result<()> {
        let size = self.screen.size()?;
        self.screen.resize(size.into())
    }

    /// Hands the terminal to another program for as long as `work` takes.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        leave();
        let result = work();
        enter()?;
        self.forget_contents()?;
        Ok(result)
    }

    /// Does what Ctrl-Z does outside raw mode.
    pub fn suspend(&mut self) -> io::Result<()> {
        self.lend(platform::stop_own_group)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        leave();
    }
}

fn enter() -> io::Result<()> {
    IS_TAKEN.store(true, Ordering::SeqCst);
    enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture)
}

/// Returns whether the terminal was taken.
fn leave() -> bool {
    let was_taken = IS_TAKEN.swap(false, Ordering::SeqCst);
    if was_taken {
        // These fail only if the terminal is gone.
        let _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            LeaveAlternateScreen,
            Show
        );
        let _ = disable_raw_mode();
    }
    was_taken
}

/// Otherwise the panic's message would vanish with the alternate screen.
fn restore_on_panic() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        leave();
        report(panic);
    }));
}

fn restore_on_signals() -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP])?;
    thread::Builder::new().spawn(move || signals.forever().for_each(obey))?;
    Ok(())
}

fn obey(signal: i32) {
    // The lock keeps the main thread from drawing on the restored terminal.
    let _stdout = io::stdout().lock();
    let was_taken = leave();
    if signal == SIGINT && !was_taken {
        // The editor has the terminal, so this key press was meant for it.
        return;
    }
    let _ = emulate_default_handler(signal);

    // The process was only stopped, and now goes on. A resize makes it draw everything again.
    if was_taken && enter().is_ok() {
        let _ = raise(SIGWINCH);
    }
}
