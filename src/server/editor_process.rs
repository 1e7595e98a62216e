//! Noticing that the editor has died, even if something else keeps our standard input open.

/// The editor's process, if it can be seen from here. In a container or over SSH it cannot.
pub struct EditorProcess(u32);

impl EditorProcess {
    pub fn find(id: Option<u32>) -> Option<Self> {
        id.map(Self).filter(Self::is_alive)
    }

    #[cfg(unix)]
    pub fn is_alive(&self) -> bool {
        use rustix::process::{Pid, test_kill_process};
        let pid = i32::try_from(self.0).ok().and_then(Pid::from_raw);
        pid.is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
    }

    /// Elsewhere the end of standard input is the only sign.
    #[cfg(not(unix))]
    pub fn is_alive(&self) -> bool {
        self.0 != 0
    }
}
