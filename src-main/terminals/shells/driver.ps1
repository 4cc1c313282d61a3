# One lasting shell, which reads tokens and answers as driver.sh does. It must suit Windows PowerShell 5.1 too, which
# reads this file in the system's code page, so it holds only ASCII.
param([string]$__commands, [string]$__state, [string]$__folder)

$ProgressPreference = 'SilentlyContinue'
[Console]::OutputEncoding = $OutputEncoding = New-Object Text.UTF8Encoding $false
# Version 5.1 would write UTF-16 with `>`, which git takes for a binary file.
if ($PSVersionTable.PSVersion.Major -lt 6) { $PSDefaultParameterValues['Out-File:Encoding'] = 'utf8' }
# Programs write to a pipe here, on which Python would hold back its output, and fail at a character like an arrow.
if (-not $env:PYTHONIOENCODING) { $env:PYTHONIOENCODING = 'utf-8' }
$env:PYTHONUNBUFFERED = '1'

try { Set-Location -LiteralPath $__folder -ErrorAction Stop } catch { [Console]::WriteLine("$_"); exit 1 }
if (Test-Path -LiteralPath $__state) {
  $__saved = Import-Clixml -LiteralPath $__state
  $__saved.Variables['AGENT_PROCESS_MARK'] = $env:AGENT_PROCESS_MARK
  foreach ($__name in @([Environment]::GetEnvironmentVariables().Keys) + @($__saved.Variables.Keys)) {
    $__value = $__saved.Variables[$__name]
    if ($null -eq $__value) { $__value = [NullString]::Value }
    [Environment]::SetEnvironmentVariable($__name, $__value)
  }
  Set-Location -LiteralPath $__saved.Folder -ErrorAction SilentlyContinue
}

# .NET resolves a relative path from a folder of its own, which `cd` does not change.
function __Sync-Folder {
  try { [Environment]::CurrentDirectory = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath } catch {}
}
if ($PSVersionTable.PSVersion.Major -gt 6) { $ExecutionContext.InvokeCommand.LocationChangedAction = { __Sync-Folder } }

# PowerShell has no `<NUL`, so a program that reads would wait on the console, from which the tokens come.
$__tokens = [Console]::In
[Console]::SetIn([IO.TextReader]::Null)
$__system = $null
try {
  $__type = Add-Type -PassThru -ErrorAction Stop -Namespace Muster -Name Input -MemberDefinition @'
[DllImport("kernel32.dll")] static extern IntPtr GetStdHandle(int which);
[DllImport("kernel32.dll")] static extern bool SetStdHandle(int which, IntPtr handle);
[DllImport("kernel32.dll")] static extern bool SetHandleInformation(IntPtr handle, int mask, int flags);
[DllImport("kernel32.dll", CharSet = CharSet.Unicode)]
static extern IntPtr CreateFileW(string name, uint access, int share, IntPtr security, int mode, int flags, IntPtr model);
const int Stdin = -10, Inherit = 1, ShareAll = 3, OpenExisting = 3;
const uint Read = 0x80000000;
static IntPtr console = GetStdHandle(Stdin);
static IntPtr nothing = CreateFileW("NUL", Read, ShareAll, IntPtr.Zero, OpenExisting, 0, IntPtr.Zero);
public static void Close() { if (SetHandleInformation(nothing, Inherit, Inherit)) SetStdHandle(Stdin, nothing); }
public static void Open() { SetStdHandle(Stdin, console); }
'@
  $__type::Open()
  $__system = $__type
} catch {
  # Where nothing may be compiled, a program that reads waits until its command times out.
}

# With `2>&1`, version 5.1 makes an error, several lines long, of each line that a program writes to stderr.
function __Test-Stderr($item) {
  $item -is [Management.Automation.ErrorRecord] -and $item.FullyQualifiedErrorId -like 'NativeCommandError*'
}
filter __Format-Stderr {
  if ($_ -is [Management.Automation.ErrorRecord] -and (__Test-Stderr $_)) { $_.Exception.Message } else { , $_ }
}

$Error.Clear()
[Console]::Write('<shell:ready:0>')
while ($null -ne ($__line = $__tokens.ReadLine())) {
  $__token = $__line.Split(' ')[0]
  if ($__token -notmatch '^[0-9a-f]+$') { continue }
  $__command = "$__commands.$__token"
  __Sync-Folder
  if ($__system) { $__system::Close() }
  [Console]::Write("<${__token}:start:0>")
  $global:LASTEXITCODE = 0
  $__succeeded = $false
  $__exited = $true
  . "$PSScriptRoot/command.ps1" | __Format-Stderr | Out-Host
  Set-StrictMode -Off
  $ErrorActionPreference = 'Continue'
  $__code = if ($__exited) { $LASTEXITCODE } elseif ($__succeeded) { 0 } elseif ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }
  if ($__system) { $__system::Open() }
  # The app removes the command file of a shell that it has left to one long command.
  if (Test-Path -LiteralPath $__command) {
    $__saved = @{ Folder = $PWD.Path; Variables = [Environment]::GetEnvironmentVariables() }
    # A shell that is killed while it saves must not leave half a file.
    $__saved | Export-Clixml -LiteralPath "$__state.new" -WhatIf:$false
    Move-Item -LiteralPath "$__state.new" -Destination $__state -Force -WhatIf:$false -Confirm:$false -ErrorAction Ignore
  }
  [Console]::Write("<${__token}:end:${__code}>")
}
