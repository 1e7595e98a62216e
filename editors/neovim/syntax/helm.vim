" The YAML around a template's actions, one line at a time. The server colours what is inside them.
if exists('b:current_syntax')
  finish
endif

if expand('%:e') !=# 'txt'
  syntax match helmKey /\%(^\s*\%(- \+\)*\)\@<=[[:alnum:]_.\/-]\+\ze:\%(\s\|$\)/
  syntax match helmDash /^\s*\zs-\ze\%(\s\|$\)/
  syntax match helmDash /^---\s*$/
  syntax match helmConstant /\%([:-] \)\@<=\%(true\|false\|null\|\d\+\)\ze\s*\%($\|#\)/
  syntax region helmString start=/\s\@<="/ skip=/\\./ end=/"/ oneline contains=helmAction
  syntax region helmString start=/\s\@<='/ end=/'/ oneline contains=helmAction
  syntax match helmComment /\S\@<!#.*/ contains=helmAction
endif
syntax region helmAction start=/{{/ end=/}}/ end=/$/
syntax region helmComment start=/{{\%(- \)\=\/\*/ end=/\*\/\%( -\)\=}}/
syntax sync minlines=100

highlight default link helmKey Identifier
highlight default link helmDash Special
highlight default link helmConstant Constant
highlight default link helmString String
highlight default link helmComment Comment
highlight default link helmAction PreProc

let b:current_syntax = 'helm'
