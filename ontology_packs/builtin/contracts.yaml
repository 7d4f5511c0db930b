description: Commercial contracts, read from their own text.

objectTypes:
  Contract:
    description: A contract, as a note or a document under a folder named contracts.
    table: contracts
    members: [{folder: contracts}]
    attachments: true
    amendments:
      of: amends
      from: effectiveDate
      own: [title, agreementDate, parties]
      namedBy:
        originalTitle: [title]
        originalDate: [agreementDate, effectiveDate]
        parties: [parties]
      changeRules: [law-changed-to, term-changed-to, end-changed-to, end-restated, renewal-changed-to, notice-changed-to,
        notice-restated]
      swapRules: [days-swapped, days-replaced, months-swapped, date-swapped, date-replaced]
      ends: terminatedOn
      section: '\b(?:section|clause|article|paragraph)s? {value}'
      # Where these words stand and no value was read, the original's is undecided.
      mentions:
        # A period of notice counts unless its sentence shows it to be for something else.
        renewalNoticeDays: |
          (?x)(?(DEFINE)
            (?P<warning> \b(?:noti[cf]|ahead|advance|before|prior|warning) )
            (?P<renewal> renew | expir | \bend\sof\sthe\s[\w\s-]{0,20}term )
            (?P<other> \b(?:breach|cure|default|convenience|pay|invoic|deliver|order|pric|fee|audit|inspect|insur
                           |report|warrant|outage|maintenance|forecast|hereby\sterminat|we\sterminat) ) )
          \b(?: (?:days|weeks)\b | (?:day|week|months?|year(?=['’]s))\b (?: (?<=(?&warning).*) | (?=.*(?&warning)) ) )
          (?: (?<=(?&renewal).*) | (?=.*(?&renewal)) | (?<!(?&other).*)(?!.*(?&other)) )
          | \b(?:opt[\s-]out|non-?renewal)\b(?=.*\d)
        autoRenews: |
          (?x)\b(?:no\slonger|not|ceases?\sto|only)\s(?:be\s|automatically\s){0,2}renew(?:s|ed)?\b(?<=\b(?:agreement|contract|term)\s(?:\w+\s){1,5}\w+)
        renewalTermMonths: |
          (?x)\b(?:renewals?\s(?:(?:term|period)s?\s)?(?:shall|will|is|are|now)|renews?\s(?:for|by))\b
          (?:(?!noti[cf]|ahead|advance|before|prior|fee|pric).){0,50}\K\b(?:months?|years?)\b
          (?<!\bnoti[cf].*)
        expirationDate: |
          (?x)\b(?:term|agreement|contract|(?:expiry|expiration|end)\sdate)\s(?:(?:of|the|this|agreement|contract|shall|will|is|be|hereby|now|further)\s){0,6}
          (?:\K(?:extended|prolonged|shortened|reduced|moved|postponed|brought\sforward)\b
               (?!.*\b(?:to\s\S+(?:\s\(\d+\))?\s(?:years?|months)|successive|automatic))
            | (?: (?<=\bnow\s) | (?=\w+\s(?:on|until|through)\s[^,;]{0,20}\d) )\K(?:expire|end|run|continue|finish|cease|last)s?\b )
        terminatedOn: |
          (?x)\b(?: (?:hereby|we)\s(?:terminate|cancel)s? | (?:is|are)\shereby\s(?:terminated|cancell?ed) )\b
      # The amendment's own clauses, its recitals, and the words that it strikes out.
      unless: |
        (?x) \bthis\s(?:\w+\s){0,2}(?:amendment|addendum|letter|notice|termination\sagreement)\b(?:\s\w+\.?\s?\d)?
             (?:,?\sand\s[^.;]*?)?,?\s(?:shall|will|is)\s(?:be\s)?(?:govern|constru|interpret|subject|effective|expir)[^.;]*{value}
          | \b(?:whereas|currently|presently|originally|previously|formerly)\b(?!.*\b(?:now|hereby)\b.*{value}).*{value}
          | \b(?:is|hereby)\sextended\s(?:for|by)\s(?:\w+\s){0,4}{value}
          | \b(?:instead\sof|rather\sthan)\s(?:\w+\s){0,2}{value}
          | \bterminates?\s(?:only\s)?(?:the\s|our\s)?(?:statement\sof\swork|sow|(?:work|purchase)\sorder|order\sform|schedule|exhibit|section|amendment|addendum)\b.*{value}
          | \b(?:replacing|deleting|striking)\b(?!.*\b(?:with|insert\w*|substitut\w+|following|follows)\b.*{value}).*{value}
          | {value}(?:[^"“”]*["”](?!\w))?(?:\s(?:in|of|where)\s(?:[^.;]|\.\d)*?)?,?\s(?:is|are|shall\sbe)\s(?:hereby\s)?(?:deleted|replaced|struck)
    fields:
      title:
        type: text
        description: What the contract calls itself.
        prose:
          readIndented: true
          regexRules:
            - name: this-agreement
              regex: >-
                \bthis (?P<value>(?-i:(?:(?!(?i:this|agreement)\b)(?:[A-Z][\w&/-]*,?|and|&) ){1,8}?)(?:agreement|contract))\b(?=,?
                (?:\(|is |dated|made|effective|entered))
              within: 4000
              keep: first
            - name: heading-in-capitals
              regex: >-
                (?-i:(?<!\S)(?P<value>(?:(?!THIS|AGREEMENT|FORM\b|OF\b|EXHIBIT|COPY|EXECUTION|VERSION|CONFIDENTIAL\b|INC\b|LLC|LTD|CORP)[A-Z][A-Z&/-]+
                ){1,6}(?:AGREEMENT|CONTRACT)))\b(?<!\b(?:amendment|addendum)\b.{0,200})
              within: 600
              keep: first
              fallback: true

      parties:
        type: name
        list: true
        description: The companies and people that enter into the contract.
        prose:
          regexRules:
            # One match takes the whole opening clause, so a name on the cover page is not listed twice.
            - name: parties-between
              regex:
                # In `name`, "and" joins two words only if another party follows. In `last`, it always may.
                - &names |
                  (?x)(?(DEFINE)
                    (?P<form> (?:inc|corp|ltd|co|pte|l\.l\.c|l\.l\.p|l\.p|n\.a|s\.a|b\.v|n\.v|s\.p\.a|s\.[aà]\s?\.?r\.l)\b\.?
                      | (?:incorporated|corporation|company|limited|llc|llp|lp|plc|gmbh|ag|ab|a/s|kgaa|(?-i:SA|BV|NV))\b(?!\s(?:liability|in|under)\b) )
                    (?P<word> (?!(?:and|an?|with|having|whose|located|dated|whereas|this|effective|here(?:in)?after|suite|room)\b[\s:,])
                      (?-i: \d*(?:[a-z]+-?)?\p{Lu}[\w&'’/@*!-]*+ (?:\.[\w&'’/@*!-]++)*+ (?:(?<=\b(?:\p{L}|\p{Lu}\p{Ll}{1,2}|Bros|Intl|(?i:inc|corp|ltd|co|pte|pty|pvt|llc)))\.)?
                        | (?:&|of|de|\d{1,4}|\(\p{Lu}[\w.]*\))(?=\s\p{Lu})
                        | [a-z]-[a-z]+(?:\s[a-z]+)?(?=,\s(?:Inc|LLC|Ltd|an?\s)) ) )
                    (?P<first> (?!(?:the\s)?(?:you(?!\s(?-i:\p{Lu}{2}))|company|undersigned|part(?:y|ies)|each|of|inc|llc|ltd)\b)
                      (?!(?:developer|client|customer|licens[oe]+r?|seller|buyer|purchaser|supplier|vendor|contractor|consultant|distributor)\s(?:and|\()) (?&word) )
                    (?P<next> (?<!\b(?:inc|corp|ltd|llc|plc|a/s)\.?) \s(?!of\s\d|\d+\s(?:\w+\s){1,3}(?:street|road|avenue|drive)\b)(?&word) | ,?\s(?&form)
                      | (?<!\b(?&form)) ,\s(?&word)(?=\s&\s) )
                    (?P<name> (?&first) (?: (?&next)
                      | (?<!\b(?&form)) \sand\s(?&word) (?=(?:(?!\sand\s(?-i:\p{Lu}))[^()])*+\([^()]*\)(?:[,;]?\sand\s|,\s(?&more){0,400}?(?:[,;)]\sand\s(?&first)|\sand\s(?&first)(?&next)*+(?<=\s(?&form))))) )*+ )
                    (?P<last> (?&first) (?: (?&next)
                      | (?<!\b(?&form)) \sand\s(?&word) (?=(?&next)*+(?:,?\san?\s|,?\s\((?![^()]*\b(?:collectively|together|each|jointly)\b))|(?&next)*+(?<=\b(?&form))) )*+ )
                    (?P<number> (?:\(?\w\)\s|\d\.\s|party\s\w:\s|on\sthe\s(?:one|other)\shand,\s|(?-i:the)\s)* )
                    (?P<called> \(\s?(?:the\s|here\w+\s|collectively|referred\s|["“]|(?-i:\p{Lu}\w+\))) )
                    (?P<described> \s?,?\s(?:an?\s|(?&called)|(?&seated)) )
                    (?P<seated> (?:located\sat|having\s(?:its|an?|offices)|with\s(?:its|an?|offices)\s(?:principal|registered|address|office|place|at)|whose\s(?:principal|registered|address))\b )
                    (?P<more> (?!\b(?:whereas|recitals?|r\se\sc\si|witnesseth|background|agrees?|now,?\stherefore)\b|[)"”]\.\s(?!and\b)|\.["”]|(?-i:\.\s(?:Th(?:e\w*|is|at)\b|In\s|\d+\.\s)))
                      (?:\([^()]*\)|[^(]) )
                    (?P<company> (?<![\w&.,'’/-]\s?(?<=(?-i:\p{Lu})[\w&'’/-]*\s|\S)(?<!\b(?:agreement|contract|between|among|and|by)\s))
                      (?!(?:[\w&-]+\s){0,5}?(?:agreement|contract|exhibit|between|among)\b|by\b) (?&name) (?<=\b(?&form)) ) )
                - |
                  \b(?:between|among(?:st)?|(?:made|entered\sinto)\sby(?!\sand))\s?[:,]?\s(?&number)(?P<value>(?&name))
                  (?= (?&described) | (?:(?!\bthis\s|\bbetween\b)[^(]){1,250}(?:(?&called)|\bhereinafter\s) )
                  (?: (?&more){0,400}?
                    (?: (?<=\)|["”])\s?[,;.]?\s-*\s?(?:and|&)[,:]?\s(?:-\s)? (?&number) (?P<value>(?&last))
                      | (?:(?<=\)),?|;|\sand[:,]?)\s (?&number) (?P<value>(?&last))
                        (?: (?<=\s(?&form)) | (?=,\san?\s|,?\s(?:\((?:the\s)?["“]|\(?hereinafter\s|(?&seated)))(?<!wales|(?:\bat|\bin|\bof)\s\w+\sand\s\w+) )
                    ) )*+
              within: 6000
              keep: first
            - name: companies-between
              regex:
                - *names
                - |
                  \b(?:between|among):?\s(?&number)(?P<value>(?&name))(?<=\b(?&form))
                  (?:,\s(?P<value>(?&name))(?<=\b(?&form)))*,?\s(?:and:?|&)\s(?P<value>(?&last))(?<=\b(?&form))
              within: 2000
              keep: first
              fallback: true
            # A letter or a deed has no "between", but gives each party a short name. A parent company is no party.
            - name: company-introduced
              regex:
                - *names
                - |
                  (?=(?-i:\p{Lu}))(?<!\w)(?<!(?<!\bfavou?r)\sof\s|\b(?-i:the)\s|\ban?\s)(?P<value>(?&company))
                  (?= ,?\s(?&called) | ,?\san?\s(?:[\w-]+\s){0,4}?(?:corporation|company|partnership|bank|association)\b
                    | \sand\sits\saffiliates )
                  (?<!\b(?:recitals|witnesseth|now,?\stherefore)\b.*)
              within: 2000
              fallback: true
            # Whoever signs for another, after "By:", is no party.
            - name: company-signs
              regex: |
                (?x)(?:\bby\s?:|/s/)
                (?<= (?<!\bby\s?:\s?(?:\S+\s){0,1})(?<!\S)
                  (?P<value> (?: (?!(?:by|its|title|name|president|officer|director|signatory|secretary|manager|member|counsel|treasurer|chairman|ceo|cfo|date|accepted|agreed|inc|llc|ltd|corp|l\.p|sa)\b)
                      (?-i:\p{Lu}[\p{Lu}\d&'’*-]*,?|&|-)\s ){1,8}
                    (?:inc|corp|ltd|llc|l\.l\.c|llp|lp|l\.p|n\.a|s\.a|sa|b\.v|n\.v|s\.[aà]\s?\.?r\.l|plc|gmbh|ag|incorporated|corporation|limited|(?<!\bthe\s)company)\.? )
                  ,?\s(?:by\s?:|/s/) )
              fallback: true

      governingLaw:
        type: text
        description: The state, province or country whose law governs the contract.
        aliases: [choice of law]
        prose:
          anchors: [governing law, choice of law]
          choices: [Alabama, Alaska, Arizona, Arkansas, California, Colorado, Connecticut, Delaware,
            District of Columbia, Florida, Georgia, Hawaii, Idaho, Illinois, Indiana, Iowa, Kansas, Kentucky,
            Louisiana, Maine, Maryland, Massachusetts, Michigan, Minnesota, Mississippi, Missouri, Montana, Nebraska,
            Nevada, New Hampshire, New Jersey, New Mexico, New York, North Carolina, North Dakota, Ohio, Oklahoma,
            Oregon, Pennsylvania, Puerto Rico, Rhode Island, South Carolina, South Dakota, Tennessee, Texas, Utah,
            Vermont, Virginia, Washington, West Virginia, Wisconsin, Wyoming, Alberta, British Columbia, Manitoba,
            New Brunswick, Newfoundland and Labrador, Nova Scotia, Ontario, Prince Edward Island, Quebec,
            Saskatchewan, New South Wales, Queensland, South Australia, Tasmania, Victoria, Western Australia,
            England, Scotland, Northern Ireland, Argentina, Australia, Austria, Bahamas, Bahrain, Bangladesh,
            Barbados, Belgium, Bermuda, Brazil, British Virgin Islands, Bulgaria, Canada, Cayman Islands, Chile,
            China, Colombia, Costa Rica, Croatia, Cyprus, Czech Republic, Denmark, Ecuador, Egypt, Estonia, Finland,
            France, Germany, Ghana, Gibraltar, Greece, Guernsey, Hong Kong, Hungary, Iceland, India, Indonesia,
            Ireland, Isle of Man, Israel, Italy, Japan, Jersey, Kazakhstan, Kenya, Kuwait, Latvia, Liechtenstein,
            Lithuania, Luxembourg, Macau, Malaysia, Malta, Marshall Islands, Mauritius, Mexico, Monaco, Morocco,
            Netherlands, New Zealand, Nigeria, Norway, Pakistan, Panama, Papua New Guinea, Peru, Philippines, Poland,
            Portugal, Qatar, Romania, Russia, Saudi Arabia, Serbia, Singapore, Slovakia, Slovenia, South Africa,
            South Korea, Spain, Sweden, Switzerland, Taiwan, Thailand, Turkey, Ukraine, United Arab Emirates,
            United Kingdom, Uruguay, Venezuela, Vietnam]
          synonyms:
            England: [English, England and Wales, England & Wales]
            China: [PRC, P.R.C., People's Republic of China, People’s Republic of China, Chinese]
            France: [French]
            Germany: [German]
            Ireland: [Irish]
            Israel: [Israeli]
            Italy: [Italian]
            Japan: [Japanese]
            Netherlands: [Dutch]
            Quebec: [Québec]
            Russia: [Russian Federation]
            South Korea: [Korea]
            Spain: [Spanish]
            Sweden: [Swedish]
            Switzerland: [Swiss]
            Taiwan: [Republic of China]
          regexRules:
            - name: law-changed-to
              regex:
                - '(?x)'
                # That something is changed, as an amendment says it, and never that it may be.
                - &is-changed |
                  \b(?: (?:is|are|hereby|agrees?\sto)\s(?:hereby\s|further\s|now\s)?
                        (?:amend|replac|delet|chang|modif|revis|increas|decreas|reduc|extend|shorten|lengthen)\w*
                      | (?:shall|will)\sbe\s(?:amended|replaced|deleted|changed|modified)
                      | (?:shall|will)\sbe\s(?:extended|increased|reduced)(?<=\b(?:this|the)\s(?:\w+\s)?amendment\b.{0,3000}) )\b
                - (?<=\b(?:governing\slaw|choice\sof\slaw)\b[^;]{0,120})
                # The words that lead to the new value.
                - &to-the-new |
                  (?:[^.;]|\.\d){0,250}?
                  \b(?: with | (?<=replaced\s)by | (?<!\b(?:references?|prior|up)\s)to(?:\s(?:read|be))? | until | through
                      | (?:insert|substitut)\w* | in\s(?:its|their)\s(?:place|stead) | in\slieu\sthereof | therefor )
                  (?:\s(?:and\sincluding|the\s(?:words?|phrase|date|following)|an?\s(?:period|term)\sof))?[,:]?\s["“]?
                - (?:the\slaws?\sof\s)?(?:the\s(?:state|commonwealth|province)\sof\s)?{value}
                - &and-not-the-old |
                  \b(?!['’]?(?:\s(?:prior|written|notice))*["”]?\s(?:with\s|(?:is|are|shall\sbe)\s(?:hereby\s)?(?:replaced|deleted|changed|amended)))
            # The contract's own clause first: an exhibit, or an arbitration clause, may name another law.
            - name: agreement-governed-by
              unlessAfter: &another-law >-
                \b(?:prior|previous|former|earlier|old) (?:\w+ ){0,2}agreement,? (?:was|is|which)\b|(?:\bnot|n['’‘ʼ´`]t) (?:be
                )?(?:governed|construed|interpreted)\b(?!.*\bbut\b)
              regex: >-
                \b(?:governed|construed|interpreted)\b(?<=\b(?:this|the) (?:[\w-]+ ){0,3}(?:agreement|contract|amendment|addendum)\b(?:[^.]|\.\d){0,400})(?:(?!organized|incorporated|existing)[^.;]){0,160}?\b(?:laws?\b(?:(?!organized|incorporated|existing)[^.;]){0,100}?\b(?:of|in)
                (?:the )?(?:(?:state|commonwealth|province|(?:federal )?republic|kingdom) of )?(?:the )?{value}|{value}
                (?:state |substantive )?laws?\b)
            - name: governed-by
              unlessAfter: *another-law
              regex: >-
                \b(?:governed|construed|interpreted|(?:governing|applicable|choice of) law[.:]|(?:determined|decided|resolved|enforced)
                (?:in accordance|under|according|by|pursuant)|(?:agreement|contract) (?:is|shall be|will be) subject
                to)(?:(?!organized|incorporated|existing)[^.;]){0,160}?\b(?:laws?\b(?:(?!organized|incorporated|existing)[^.;]){0,100}?\b(?:of|in)
                (?:the )?(?:(?:state|commonwealth|province|(?:federal )?republic|kingdom) of )?(?:the )?{value}|{value}
                (?:state |substantive )?laws?\b)
              fallback: true
            - name: law-governs
              unlessAfter: *another-law
              regex: >-
                \blaws?(?: of (?:the )?(?:(?:state|commonwealth|province|republic) of )?{value}|(?<={value} laws?))[^.;]{0,160}?
                (?:govern|governs|shall apply|will apply|applies|shall control)\b
              fallback: true
            - name: law-of-that-state
              regex: >-
                \b(?:state|commonwealth|province) of {value}[^.;]{0,40} (?:governed|construed)\b[^.;]{0,80}?\blaws?
                (?:thereof|of (?:that|such|said) )
              fallback: true

      agreementDate:
        type: date
        description: The date on which the contract was made.
        aliases: [date of agreement]
        prose:
          anchors: [agreement date]
          regexRules:
            # "That certain Supply Agreement dated", "The Lease … dated" and "Invoices dated" are other papers.
            - name: made-on
              unlessAfter: &another-date >-
                \b(?:(?-i:terminates?|terminating|supersedes?|replaces?|amends|cancels?|expires?|(?<!to )(?:in|de)creases?)|date of
                (?:termination|expir\w+)|(?:the|a|an|their) (?:prior|original|previous|existing|former|earlier|old) (?:[\w-]+
                ){0,3}(?:agreement|contract|lease|licen[cs]e))\b(?!.*\b(?:and|this (?:\w+ ){1,5}) ?(?:is|shall|will)\b)|(?-i:^[\W\d]*(?:(?:The|An?|Any|All|Each)
                (?!Agreement|Contract)(?:(?!(?i:\bthis\b|agreement\W{0,3}\)|parties|undersigned)).)+|[A-Z](?:[a-z]+ ){0,2}[a-z]+[^\Wisua]s)
                (?:dated|made|executed)|\b(?:the|an?|certain) (?:(?:[A-Z][\w-]*|and|of) ){1,7}(?:Agreement|Lease|Letter|Note|Order),?
                dated)(?: (?:as|of|on|the))* $
              regex: >-
                \b(?:made|entered|dated|executed|is effective)(?<!\b(?:certain|an?|the|their|to|into) (?:[\w-]+
                ){1,7}(?:agreement|contract|plan),? (?:\([^()]{0,40}\),? )?\w+)(?:[,:]?
                (?:and|is|entered|into|made|effective|executed|as|of|on|at|this|the|for|reference|purposes|only|in|duplicate|to|be))*[,:]?
                {value}
              within: 2000
              keep: first
            # On a cover page, only a date in words: one in digits is as often a filing stamp.
            # It stands by itself: after "until" or "on", it is some other day.
            - name: opens-with-date
              unlessAfter: *another-date
              regex: >-
                (?:\b(?:effective|as of|date|dated)(?:[,:]? (?:as|of|on|from|this|the))*[,:]?|\bagreement|^.{0,250}?(?=
                \d{0,2} ?[a-z])(?<!\b(?:until|through|thru|to|by|than|(?<!signed |^\W*)on|before|after|including)(?:
                the)?))(?<!\b(?:end(?:s|ing)?|expir\w+|terminat\w+|due|renewal|closing|delivery)(?: date)?(?::| is)?) {value}
              within: 1200
              keep: first
              fallback: true
            - name: letter-opens-with-date
              regex: '\A\W{0,5}{value}(?=.{0,400}?\b(?:dear|re:|hereby)(?!\w))'
              keep: first
              fallback: true
            - name: this-agreement-made-on
              unlessAfter: *another-date
              regex: >-
                \bthis (?:[\w&-]+ ){0,8}?(?:agreement|contract|amendment)\b(?:[^.]|\.\S|\. [(,a-z]){0,200}?\b(?:made|entered
                into|dated|executed|effective|as of)(?:,? (?:and|is|entered|into|made|effective|as|of|on|this|the))* {value}
              within: 15000
              keep: first
              fallback: true
            - name: witnessed-on
              regex: '\b(?:in witness whereof\b[^.]{0,200}?|signed (?:and \w+ )?(?:on )?this) {value}'
              keep: first
              fallback: true
            - name: last-signature
              regex: '\bdated?:(?<=(?:/s/|\bby:|\btitle:).{0,400}) ?{value}'
              keep: largest
              fallback: true

      effectiveDate:
        type: date
        description: The date on which the contract takes effect.
        prose:
          anchors: [effective date]
          rivals: [termination, terminate, expiration, expire, prior agreement, original agreement, original effective date]
          regexRules:
            - name: amendment-effective-on
              regex: |
                (?x)\b(?: (?:amendment|addendum)\b(?<=\bthis\s(?:[\w-]+\s){0,6}\w+)
                          (?:(?!\b(?:amends|certain|the\s(?:[\w-]+\s){0,5}agreement)\b)(?:[^.]|\.\s?\d|\.,)){0,200}?
                          \b(?:effective|takes?\seffect|with\seffect|(?:comes?|enters?)\sinto\s(?:force|effect))
                          (?:,?\s(?:as|of|on|from|this|the))*\s{value}
                        | (?-i:Effective|With\seffect|As\sof|From)(?:\s(?:as|of|on|from))*\s{value}
                          (?=,(?:[^.;]|\.\d){0,150}?\b(?:is|are|shall\sbe)\s(?:hereby\s)?(?:amended|replaced|deleted|changed|increased|reduced|extended)\b)
                          (?<=\bamendment\b.{0,4000}) )
              within: 4000
            - name: defined-as-effective-date
              regex: '{value},? \((?:the |hereinafter (?:referred to as )?(?:the )?)?["“]? ?effective date'
              within: 15000
              keep: first
            - name: agreement-effective-on
              unlessAfter: *another-date
              regex: >-
                \bthis (?:[\w&-]+ ){0,8}?(?:agreement|contract)\b[^.]{0,120}?\b(?:effective|takes?
                effect|(?:comes?|enters?) into (?:force|effect)|commences?)(?:,? (?:as|of|on|from|this|the))* {value}
              within: 15000
              keep: first
              fallback: true
            - &term-starts-on
              name: term-starts-on
              regex:
                # The contract or its term as a sentence's subject, and its verb, short of any talk of renewal.
                - &the-term |
                  (?x)\b(?:agreement|contract|terms?|duration|period|lease|(?-i:[A-Z]{3}(?<=This\s...)))\b
                  (?: (?<= (?<!\b(?:of|under|to|in|during|after|for|by|with|from|upon|on|if|that|extend|renew|terminate)\s|\b(?:warrant|guarant)\w+\W{1,4})
                       \b(?:this\s(?:(?!warrant|guarant)[\w-]+\s){0,4}|(?:the|all)\s["“]?(?:(?:initial|original|primary|effective|contract|agreement)\s)?)\w+ )
                    | (?<=(?:["“]|\.\s)(?:initial\s|contract\s|agreement\s)?term)(?=["”]?:?\s(?:shall\smean|means)) )
                  (?: (?<=terms|duration|period)(?=\sof\s(?:this|the)\s) | (?<!terms|duration|period) )
                  (?:\s\([^()]*\))? (?:\sof\s(?:this|the)\s(?:(?-i:[A-Z])[\w-]+\s)*?(?:agreement|contract)(?:\sfor\sthe(?:\s(?-i:[A-Z])\w+)+)?|\shereof)? ["”]? (?:\s\([^()]*\))?
                  (?:,?\sand\s(?:all|the|each|your|its)\s(?:[\w'’]+\s)*?(?:hereunder|herein))?
                  (?:,\s(?:unless|subject\sto)\s(?:[^.;,]|\.\d){1,120},)?
                  ,?\s(?=(?:shall|will|is|commences|begins|starts|continues|remains|expires|terminates|ends|runs|means|becomes|takes|comes|enters|has|lasts)\b)
                  (?: unless\s(?:(?!\b(?:shall|will)\b)[^.;,]|\.\d){1,120},\s(?=shall|will|continue|remain|expire|terminate|end)
                    | (?!renew|\bextend(?!ed\s(?:by|as|or|in)\b|s?\s(?:for\sa\s(?:period|term)|through|until)(?<=\band\s(?:shall\s|will\s)?extend.{1,14}))|surviv|successive|additional|further|warrant|guarant|(?-i:\bmay\b)|\b(?:shall|will)\snot\b|n['’]t\b|later\sof|longer\sof|later\sto|(?<=and\s)thereafter(?!\sfor\sa\s(?:period|term))|notice)
                      (?:[^.;]|\.\d|(?<=\b(?:inc|ltd|corp|no|[ap]|[ap]\.m))\.) ){0,300}?
                - '\b(?:commenc\w+|begin\w*|start\w*)(?:\s(?:as|of|on|upon|from|the))*\s'
                - '{value}'
              keep: first
              fallback: true
            # These words are no date, and so keep the agreement's own date from standing in.
            - name: effective-at-an-event
              regex: |
                (?x)\beffective(?: \sdate["”]?\s(?:shall\s)?(?:means?|be|is)\s
                  | (?<=\bthis\sagreement\s(?:shall|will)\s(?:only\s)?(?:be|become)\s\w+)\s(?:only\s)?(?:upon|on|when|as\sof|at)\s )
                (?![^.;]{0,30}\b(?:hereof|above|of\sthis\sagreement|preamble|effective\sdate)\b)(?P<value>[^.;]{1,80})
              keep: first
              fallback: true
          derivedRules:
            - {name: same-as-agreement-date, from: agreementDate}

      commencementDate:
        type: date
        description: The date on which the term starts.
        prose:
          regexRules:
            - *term-starts-on
            # These words are no date, and so keep the term from being counted from another day.
            - name: term-starts-at-an-event
              regex:
                - *the-term
                - &at-an-event |
                  (?: \b(?:commenc\w+|begin\w*|start\w*)\s(?:as\sof|on|upon) | \b(?:years?|months?)\s(?:from|after|following) )
                  \s(?!(?:and\safter\s)?(?:(?:the|its|such|that|this|said)\s)?(?:(?:date|day)\sof\s(?:the\s|its\s)?)?["“]?
                      (?:effective|execution|sign|agreement|this|date(?!\s(?:of|on|that|when|the)\b)|day\sand|commencement\sdate))
                  (?P<value>[^.;,]+)
              keep: first
              fallback: true
            - name: named-term-starts-at-an-event
              regex:
                - (?x)
                - *at-an-event
                - |
                  (?=[^.;]{0,200}\((?:the\s)?["“](?:initial\s|original\s|contract\s)?term[.,]?["”]
                    | (?<=[\d)IVX][.:)]?\s(?-i:Term|TERM|Duration|DURATION)\b(?:(?!renew|(?<!and\s)terminat(?:ion|es?)\b|expiration).){0,300}) )
              keep: first
              fallback: true
            - name: starts-when-last-signed
              regex: |
                (?x)\beffective\b(?:\sdate["”]?\s(?:shall\s)?(?:means?|be|is)|\s(?:on|upon|as\sof))\sthe\s
                (?:(?:date|day)\s(?:of\sthe\s|on\swhich\sthe\s)?)?(?:last|later|latest|most\srecent)\s(?:(?!\bor\b)[^.;]){0,40}?\b(?:sign|execut)
                (?=.*?\b(?:commenc\w+|begins?|(?:years?|months?)\s(?:from|after|following))\s(?:(?:on|upon|as|of|the|date)\s)*effective\sdate)
                (?:.*?\bdated?:(?<=(?:/s/|\bby:|\btitle:).{0,400})\s?{value})+
              keep: largest
              fallback: true
          derivedRules:
            - {name: starts-when-effective, from: effectiveDate}

      termMonths:
        type: duration
        unit: months
        min: 0
        description: How long the first term of the contract lasts.
        aliases: [initial term]
        prose:
          regexRules:
            - name: term-changed-to
              regex:
                - '(?x)'
                - *is-changed
                - (?<=\b(?:term|duration)\b(?:[^.;]|\.\d){0,120})(?<!\b(?:renew|notice|warrant|payment)(?:[^.;]|\.\d){0,200})
                - *to-the-new
                - '{value}'
                - *and-not-the-old
                - (?![^.;]{0,25}\b(?:notice|prior|before|after|from|following))(?<!\bdays?\W*)
            - name: term-lasts
              unlessAfter: &another-period >-
                \b(?:warrant(?:y|ies)|guarant(?:y|ee)|renewal (?:term|period)|exclusivity|confidential(?:ity)?(?= (?:obligation|provision)))\b
              regex:
                - *the-term
                - &lasts |
                  \b(?:for|(?:term|period|duration)\sof|be|is|means?|until|through|expir\w+|terminat(?:es?|ing)|end(?:s|ing)?|(?:earlier|earliest|first)\s(?:of|to\soccur)(?:[a-z\s]{1,30}:|\sof)?:?)
                  (?:,?\s(?:an?|the|initial|minimum|fixed|period|term|of|in|on|at|upon|after|date|day|that|which|is|automatically|\(\w\)))*\s{value}
                  (?![^.;,]{0,25}\b(?:notice|prior|before|(?<!(?:unless|until|or|to)\s(?:\w+\s){0,3})terminat|expir|warrant|guarant))
              keep: first
            # Whatever its subject, a sentence says how long the term is if it names the term, or opens the term's section.
            - name: period-named-the-term
              unlessAfter: *another-period
              regex:
                - (?x)
                - *lasts
                - &named-the-term |
                  (?=(?:(?!renew|extend|successive|additional)[^.;()]){0,80}\((?:the\s|here\w+\s(?:the\s)?)?["“]\s?(?:initial\s|original\s|contract\s)?term[.,]?["”])
                  (?<!\b(?:renew|extend|successive|additional|later\sof|longer\sof)[^.;]*)
              keep: first
              fallback: true
            - name: term-section-lasts
              unlessAfter: *another-period
              regex:
                - &term-section |
                  (?x)\b(?-i:Term|TERM|Duration|DURATION)(?<=[\d)IVX][.:)]?\s(?:-\s)?\w+)(?:\s(?:of|and|&)\s(?:the\s|this\s)?(?:agreement|contract|termination|renewal))?[.:]?\s(?=[\d(-]|(?-i:\p{Lu}))
                  (?:(?!renew|extend|surviv|successive|additional|further|warrant|guarant|(?-i:\bmay\b)|\bnot\b|later\sof|longer\sof|later\sto|notice).){0,350}?
                  \b(?:shall|will|and)\s(?:(?:continue|remain|run|last|be)(?:\s(?:in|full|force|and|effect|effective|valid|thereafter))*\s|(?=expire|terminate|end))
                - *lasts
              keep: first
              fallback: true
            - name: labelled-term
              regex: '\bterm(?<=(?:^|[.:|*-] |\d )(?:initial |contract )?term):? (?:\| )?{value}(?= ?(?:[.|(]|from|$))'
              keep: first
              fallback: true

      expirationDate:
        type: date
        description: The date on which the first term ends. A contract that renews may run on after it.
        aliases: [expiry date, end date, expires]
        prose:
          anchors: [expiration date, expiry date]
          regexRules:
            - name: end-changed-to
              regex:
                - '(?x)'
                - *is-changed
                - |
                  (?: (?<=\b(?:term|expir\w+|end\sdate)\b(?:[^.;]|\.\d){0,120}) | (?<=\b(?:agreement|contract)\s(?:\w+\s){1,3}extended)
                    | (?=(?:\sto\sextend)?\s(?:the\s)?(?:\w+\s)?(?:term|expir\w+)\b) )
                  (?<!\b(?:warrant|payment|deliver|option|exclusiv)(?:[^.;]|\.\d){0,200})
                - *to-the-new
                - '{value}'
                - *and-not-the-old
            - name: end-restated
              regex: |
                (?x)\b(?:replaced\s(?:in\sits\sentirety\s)?(?:with|by)|to\sread|and\s(?:shall|will)\snow)\b(?:[^.;]|\.\d){0,250}?
                \b(?:until|through|expires?\son|ends?\son)\s{value}
                (?<=\b(?:agreement|contract|term)\b(?:[^.;]|\.\d){0,200})(?<!\b(?:warrant|payment|deliver|option|exclusiv|pric)(?:[^.;]|\.\d){0,200})
              fallback: true
            # A swap counts only where its old value is the original's.
            - name: date-swapped
              unlessAfter: &another-subject '\b(?:pay\w*|invoic\w+|deliver\w*|cure|warrant\w+|pric\w+)\b'
              regex: &swapped
                - '(?x)'
                - |
                  \b(?:replacing|deleting|striking|changing|substituting|(?:changed|amended|increased|reduced|extended)\sfrom|references?\sto)\s
                  (?<=\b(?:is|are|be|hereby),?\s(?:\w+\s)?(?:amended|modified|changed|increased|reduced|extended)\b(?:[^.;]|\.\d){0,150}|references?\sto\s)
                  (?:the\s(?:words?|phrase|date|period|references?\sto)\s)?["“]?{value}(?!["”]?\sfor\b)
                - *to-the-new
                - '{value}'
                - (?<=\b(?:amended|modified|changed|increased|reduced|extended|replaced)\b.{0,400})
              fallback: true
            - name: date-replaced
              unlessAfter: *another-subject
              regex: &replaced
                - (?x)(?:\b(?:words?|phrase|date|period\sof)\s["“]?|["“]){value}
                - (?=[^.;]{0,60}?\b(?:is|are|be)\s(?:hereby\s)?(?:deleted\s(?:\w+\s){0,3}and\s)?(?:replaced|changed)\b)
                - *to-the-new
                - '{value}'
              fallback: true
            # These words are no date, and so leave the original's end undecided.
            - name: term-extended-by
              regex: |
                (?x)\b(?P<value>(?:is|hereby)\sextended\s(?:for|by)\s[^.;,]{1,60})
                (?<=\b(?:term|agreement|contract)\b[^.;]{0,150})(?<=\b(?:amendment|addendum)\b.{0,4000})
              within: 6000
              keep: first
              fallback: true
            - name: term-ends-on
              regex:
                - *the-term
                - &ends-on |
                  \b(?:until|till|through|thru|expir\w+|terminat(?:es?|ing)|end(?:s|ing)?|conclud(?:es?|ing)|up\sto|(?<=(?:\d{4},?|effective\sdate|date\shereof)\s)to)
                  (?:,?\s(?:and|including|automatically|effective|on|to|as|of|at|midnight|the|earlier|earliest|occur|close|end|business|day|\(\w\)|\d\d?:\d\d\s?[ap]\.?m\.?(?:\s\w+){0,3}?):?)*\s{value}
              keep: first
            - name: day-named-the-end
              unlessAfter: *another-period
              regex: >-
                {value},? \((?:the )?["“](?:initial )?(?:expiration|expiry|termination|end) date["”]|["“](?:termination|end)
                date["”] (?:shall mean|means|shall be|is) {value}
              keep: first
              fallback: true
            - name: end-of-the-named-term
              unlessAfter: *another-period
              regex: ['(?x)', *ends-on, *named-the-term]
              keep: first
              fallback: true
            - name: term-section-ends
              unlessAfter: *another-period
              regex: [*term-section, *ends-on]
              keep: first
              fallback: true
            - name: labelled-dates-of-term
              regex: >-
                \b(?:term|(?:contract|agreement|service) period)(?<=(?:^|[.:|*-] |\d |["“])(?:initial |contract )?(?:term|\w+ period))(?::|["”] (?:shall mean|means))
                (?:\| )?(?:from )?[^;:|]{4,25}?\d{4},? (?:to|through|through to|until|[-–]) {value}
              keep: first
              fallback: true
          derivedRules:
            - {name: worked-out-from-start-and-term, from: commencementDate, plus: termMonths}

      autoRenews:
        type: boolean
        description: Whether the contract renews by itself, unless a party gives notice.
        aliases: [auto renew, auto renewal, renews automatically]
        prose:
          regexRules:
            - name: renews-by-itself
              unlessAfter: &renewal-denied |
                (?x)(?:\b(?:not|no|nor|never|cannot|no\slonger|(?:wo|does|is)nt)|n['’‘ʼ´`]t)
                    (?:,[^,]{1,40},|\sever|\s(?:be\s)?(?:deemed|construed|subject|intended)\sto(?:\sany?)?)?(?:\sbe)?\s$
                  | \b(?:without|rather\sthan|instead\sof)(?:\sany?)?\s$ | \bnon-$
                  | \b(?:no\s(?:event|case|circumstances?|time),?\s(?:shall|will|does|may|can)|nothing\s(?:in|herein)
                      |neither\s(?:this|the)\s(?:agreement|contract|term))\b[^,;]{0,80}$
                  | \b(?:policy|insurance|bond|permit|letter\sof\scredit)\s(?:shall|will|must|is)\b
              regex: |
                (?x)\b(?P<value> auto(?:matically|-)\s?(?:be\s)?(?:renew\w*|(?:extend|continue)\w*(?=[^.;]{0,60}\b(?:successive|additional|consecutive|year.to.year)))
                  | (?:renew\w*|(?:extend|continue)\w*(?=\sautomatically\sfor))\sautomatically
                  | renew(?:s|ed)?(?<=(?:shall|will)\s(?:be\s)?\w+|renews)(?=\s(?:for|annually|from)\b[^.;]{0,150}\bunless\b) )
                (?<=\b(?:agreement|contract|term|it)\b[^;]{0,300})
                (?![^.;:?|]{0,30}(?:\?|(?:[:|=]|\s[-–—])\s?(?:yes\W{1,5})?(?:no|false|none|n/a|off|disabled)\b))
              means: 'true'
              keep: first
            - name: renewal-answered-yes
              unlessAfter: *renewal-denied
              regex: >-
                \b(?:auto(?:matic(?:ally)?)?[ -]?renew\w*|renews? automatically) ?[:?|] ?(?P<value>yes|true)\b(?!\W{1,5}no\b)
              means: 'true'
            - name: renewal-answered-no
              unlessAfter: *renewal-denied
              regex: >-
                \b(?:auto(?:matic(?:ally)?)?[ -]?renew\w*|renews? automatically) ?[:?|] ?(?P<value>no|false)\b(?!\W{1,5}yes\b|\.? (?-i:[a-z\d]))
              means: 'false'
            - name: does-not-renew
              regex: >-
                \b(?:agreement|contract|term) (?:(?:shall|will|does|is) )?(?P<value>(?:not|never|no longer|cannot|(?:wo|sha|does|is|ca)n['’‘ʼ´`]t)
                (?:be )?(?:auto(?:matically |-)renew|renew\w* automatically))
              means: 'false'
              keep: first
              fallback: true

      renewalTermMonths:
        type: duration
        unit: months
        min: 0
        description: How long each renewal of the contract lasts.
        aliases: [renewal term, renewal period]
        prose:
          anchors: [renewal term, renewal period]
          regexRules:
            - name: renewal-changed-to
              regex:
                - '(?x)'
                - *is-changed
                - (?<=\brenewal\s(?:term|period)s?\b(?:[^.;]|\.\d){0,120})(?<!\bnotice(?:[^.;]|\.\d){0,200})
                - *to-the-new
                - '{value}'
                - *and-not-the-old
                - (?<!\bdays?\W*)
            - name: months-swapped
              unlessAfter: *another-subject
              regex:
                - '(?x)(?=\b(?:replacing|deleting|striking|changing)\b[^.;]{0,60}?\b(?:months?|years?)\b)'
                - (?<=\b(?:is|are|be|hereby)\s(?:\w+\s)?(?:amended|modified)\b(?:[^.;]|\.\d){0,150})
                - \w+\s(?:the\s(?:words?|phrase)\s)?["“]?{value}
                - *to-the-new
                - '{value}'
              fallback: true
            # A renewal that needs mutual agreement is a new bargain, and no term of this one.
            - name: renews-for
              unlessAfter: &no-renewal >-
                \b(?:(?:shall|will|does|may) (?:not|never)|cannot|\w+n['’‘ʼ´`]t) (?:be )?(?:automatically )?(?:be )?(?:renew|extend|continue)(?!.*\b(?:but|unless|otherwise)\b)|^the
                (?:\w+ )?(?:policy|insurance|bond|permit|letter of credit) (?:shall|will|must|is)\b
              regex: >-
                \b(?:renew(?:s|ed|able)?|automatically (?:be )?(?:extend|continue)\w*|(?:extend|continue)\w*
                automatically)\b(?![^.;]{0,100}\bmutual)(?:[^.;]|\.\d){0,100}?\b(?:for|by) (?:(?:an?|up
                to|further|additional|another|successive|successor|consecutive|subsequent|renewal|extension|terms?|periods?|of|equal
                to|or more|unlimited|number|one|two|three|four|five|\(?\d\)?),? ){0,10}?{value}
            - name: renews-yearly
              unlessAfter: *no-renewal
              regex: >-
                \b(?:renew(?:s|ed|able)?|continues?|extend(?:s|ed)?)\b(?<=\b(?:agreement|contract|term)\b(?:[^.;]|\.\d){0,250})(?:(?:
                automatically)? (?P<value>annually|each year)|[^.;]{0,100}?\b(?P<value>year.to.year|(?:annual|yearly)
                (?:periods?|terms?|renewal)|(?<=automatic[^.;]{0,80})(?:annual|yearly) basis|(?:additional|another|further) year))\b
              means: 1 year
              keep: first
              fallback: true
            - name: extended-for
              unlessAfter: *no-renewal
              regex: >-
                \b(?:extend(?:s|ed)?|continues?)\b(?<=\b(?:agreement|contract|term)\b[^.;]{0,200})(?![^.;]{0,100}\bmutual)[^.;]{0,60}?\bfor
                (?:(?!up to)\S+ ){0,4}?(?:successive|additional|consecutive|subsequent|further|another),?
                (?:(?:successive|additional|consecutive|renewal|terms?|periods?|of),? ){0,5}{value}
              fallback: true
            - name: renews-monthly
              unlessAfter: *no-renewal
              regex: >-
                \b(?:renew(?:s|ed|able)?|continues?|extend(?:s|ed)?)\b(?<=\b(?:agreement|contract|term)\b[^.;]{0,250})[^.;]{0,100}?\b(?P<value>month.to.month|monthly
                (?:periods?|terms?)|(?:additional|another|further) month)\b
              means: 1 month
              keep: first
              fallback: true
            - name: renews-for-the-same-term
              regex: >-
                \b(?:term|period) (?:of|shall be|is)(?: for)? {value}(?:[^.]|\.\d){0,300}?(?:\. [^.]{0,250}?)?\brenew\w*
                [^.;]{0,60}?\b(?:(?:same|like|equal|identical) (?:duration|length|periods?|term\b)|equal to the (?:initial|original) term)
              keep: first
              fallback: true

      renewalNoticeDays:
        type: duration
        unit: days
        min: 0
        description: How long before a renewal a party must give notice to prevent it.
        aliases: [renewal notice, non-renewal notice]
        prose:
          anchors: [renewal notice period, non-renewal notice, notice of non-renewal]
          regexRules:
            - name: notice-changed-to
              regex:
                - '(?x)'
                - *is-changed
                - *to-the-new
                - '{value}'
                - *and-not-the-old
                - |
                  (?: (?<=\bnotice\b(?:[^.;]|\.\d){0,300}) | (?=['’]?\s(?:\w+\s){0,2}notice) )
                  (?: (?<=renew(?:[^.;]|\.\d){0,300})
                    | (?<!\b(?:terminat|breach|cure|default|convenience|pay|invoic|deliver|pric|audit|inspect|insur)(?:[^.;]|\.\d){0,300})
                      (?<=\bnotice\speriod\b(?:[^.;]|\.\d){0,300}) )
                  (?<!\b(?:successive|additional|renewal\s(?:term|period)s?\s(?:is|are|of))\b(?:(?!notice)[^.;]){0,100})
            - name: notice-restated
              regex: |
                (?x)(?: \b(?:replaced\s(?:in\sits\sentirety\s)?(?:with|by)|to\sread)\b(?:[^.;]|\.\d){0,300}?\s{value}(?=['’]?\s(?:\w+\s){0,2}notice)
                      | \b(?:be|is|give|provide|least)\s{value}(?=['’]?[^.;]{0,60}?\b(?:instead\sof|rather\sthan)\s[^.;]{0,30}\b(?:days|months)\b)
                        (?: (?<=\bnotice\b[^.;]{0,150}) | (?=[^.;]{0,30}\bnotice\b) ) )
                (?: (?<=renew[^.;]{0,250}) | (?=[^.;]{0,100}renew) )
              fallback: true
            - name: days-swapped
              unlessAfter: *another-subject
              regex: *swapped
              fallback: true
            - name: days-replaced
              unlessAfter: *another-subject
              regex: *replaced
              fallback: true
            - name: renews-unless-notice
              regex: >-
                \b(?:renew(?:s|ed|able)?|automatically (?:be )?(?:extend|continue)\w*|(?:extend|continue)\w*
                (?:automatically|[^.]{0,40}?(?:year.to.year|successive)))\b(?:[^.]|\.\d){0,250}?\b(?:unless|until)\b(?:[^.]|\.\d){0,300}?{value}['’]?(?:,?
                (?:(?:but|and) not?|nor) (?:more|earlier|sooner) than [^.;]{1,40}?)?
                (?:prior|before|in advance|advance|written|notice|preceding)
            - name: unless-notice-renews
              regex: >-
                \bunless\b[^.]{0,250}?{value}['’]? (?:prior|before|in advance|advance|written|notice)[^.]{0,250}?\b(?:automatically
                (?:be )?(?:renew|extend)|(?:renew|extend)\w* automatically)
              fallback: true
            - name: notice-not-to-renew
              regex: >-
                \b(?:not to (?:renew|extend)|to not renew|non-?renewal)\b(?:[^.;]{0,120}?|\. (?:such|this|the) notice [^.;]{0,60}?){value}['’]?
                (?:prior|before|in advance)
              fallback: true
            - name: notice-before-term-ends
              regex: >-
                \b(?:terminat\w+|cancel\w*)\b(?<=\b(?:automatic\w* (?:be )?(?:renew|extend)|renew\w* automatic|successive).{0,400})[^.]{0,200}?{value}['’]?
                (?:(?:prior |advance )?(?:written )?notice )?(?:prior to|before) the (?:end|expir\w+|anniversary|renewal)
              fallback: true

      terminatedOn:
        type: date
        description: The date on which a notice or an agreement of termination ends the contract.
        prose:
          regexRules:
            # Only in a paper that calls itself a termination, or that is no contract: a contract's own clause never counts.
            - name: terminated-with-effect
              unlessAfter: &not-terminated '\b(?:if|unless|should|(?-i:may)|might|could|would|not|never|right to|intend\w*|in the event)\b(?! [^.;]*\bhereby\b)'
              regex:
                - &a-termination |
                  (?x)\A(?: (?=(?:(?!\b(?:dated|between|made)\b).){0,400}?
                              \b(?:(?:notice|letter|agreement)\sof\stermination|termination\s(?:agreement|notice|letter|and\srelease)
                                  |(?:re|subject):\s(?:\w+\s){0,2}termination)\b)
                          | (?<letter>)(?!.*\bthis\s(?:[\w-]+\s){0,4}(?:agreement|contract|lease|licen[cs]e|deed|order|amendment|addendum)\b) )
                - &is-terminated |
                  .*?\b(?: (?:is|are|was|been)\s(?:hereby\s)?terminated | (?:hereby|we)\sterminates? | (?:is|are)\sterminating
                         | (?:agrees?|elects?|elected|decided)\sto\sterminate
                         | (?(letter)(?<=\b(?:give|gives|giving|hereby|constitutes?|serves\sas)\s(?:\w+\s){0,3}noti\w+\b.{0,400}))
                           (?:(?:shall|will)\s(?:terminate|end|be\sterminated)|terminates|termination) )\b
                  (?: (?<=\b(?:agreement|contract)\b.{0,400}) | (?=.{0,150}\b(?:agreement|contract)\b) )
                  (?:(?:[^.;]|\.[\d,]|(?<=\b(?:inc|ltd|corp|co|no))\.){0,250}?)
                - |
                  (?: \b(?:effective|with\seffect|takes?\seffect|termination\sdate\s(?:is|shall\sbe|will\sbe))(?<!\b(?:agreement|contract)\s(?:dated|made)\sand\s\w+)(?:\s(?:as|of|on|from|at|the|close|end|business))*
                    | (?<=\b(?:terminated|terminates?|end|entirety|consent|agreement)),?\s(?:on|as\sof) )\s{value}
              within: 6000
              keep: first
            - name: terminated-from
              unlessAfter: *not-terminated
              regex:
                - *a-termination
                - |
                  .*?\b(?:effective|with\seffect|as\sof)(?<!\b(?:dated|made|into)\s[\w\s]{0,20})(?:\s(?:as|of|on|from))*\s{value}
                  (?=(?:\s\([^()]*\))?,\s[^.;]{0,150}?\b(?:(?:is|are|shall\sbe)\s(?:hereby\s)?terminated|hereby\sterminates?)\b)
              within: 6000
              keep: first
              fallback: true
            # Then the day is the paper's own, which is its first date unless that is the contract's.
            - name: terminated-at-once
              regex:
                - *a-termination
                - (?=
                - *is-terminated
                - |
                  (?: \b(?:effective\simmediately|with\simmediate\seffect|(?:as\sof|on|from)\sthe\s(?:date\shereof|date\sof\sthis|effective\sdate))\b
                    | \.(?<=\bhereby\sterminate(?:[^.;]|\.,){0,250}\.)(?<!\b(?:effect\w*|days|months|upon|when|after|end)\b[^;]{0,250})(?!.*\b(?:effective|days|months)\b) )
                  (?<!\b(?:if|unless|(?-i:may)|not|right\sto|in\sthe\sevent)\b[^.;]{0,250}) )
                  (?:(?!\b(?:19|20)\d\d\b).){0,600}?(?<!(?<!termination\s)\b(?:agreement|contract)\b.{0,60}\b(?:dated|of)\b(?<!\b(?:is|entered)\s.{0,30}).{0,20})(?<!\w){value}
              within: 6000
              keep: first
              fallback: true

      amends:
        type: reference
        to: Contract
        description: The earlier contract that this document amends or terminates.
        aliases: [amendment to]

      currentTermEnd:
        type: date
        description: The date on which the contract's present term ends, after any renewals, or on which it is terminated.
        formula: |
          if(!amends.isEmpty(), null,
          if(!terminatedOn.isEmpty(), terminatedOn,
          if(expirationDate >= today() || !autoRenews, expirationDate,
          recur(expirationDate, renewalTermMonths, today()))))

      noticeDeadline:
        type: date
        description: The next date by which notice can still be given, to keep the contract from renewing.
        # Renewals count from the first term's end, so that a short month moves no later one.
        # Only a present term that was set by hand, off that cycle, starts a new one.
        # Three months from 31 January is 30 April, whose notice was due on the 30th: hence the day more.
        formula: |
          if(!amends.isEmpty() || !terminatedOn.isEmpty() || !autoRenews, null,
          if(renewalNoticeDays == null, currentTermEnd,
          recur(
            if(expirationDate.isEmpty() || recur(expirationDate, renewalTermMonths, currentTermEnd) != currentTermEnd,
               currentTermEnd, expirationDate),
            renewalTermMonths,
            today() + renewalNoticeDays + if(today() + renewalNoticeDays - renewalNoticeDays < today(), "1d", "0d"))
          - renewalNoticeDays))

      originalTitle:
        type: text
        description: Only in an amendment or a termination, the title by which it names the contract that it changes.
        prose:
          regexRules:
            - name: original-with-date
              regex:
                # A paper that calls itself an amendment or a termination, before it says anything else.
                - &an-amendment |
                  (?x)\A(?= (?:(?!\b(?:dated|between|made|entered|whereas|following)\b).){0,400}?
                      \b(?: (?<!\b(?:any|an|no|by|or|and|with|including)\s)(?-i:A)(?:mendment|ddendum)\s(?:no\b|number\b|\#|\d|[IVX]+\b|to\b|agreement\b)
                          | (?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|\d+(?:st|nd|rd|th))\s(?:amendment|addendum)\b
                          | this\s(?:amendment|addendum)\b
                          | (?<!\b(?:any|an?|no|by|or|and|with|including)\s)
                            (?:deed\sof\s(?:variation|amendment|termination) | (?:variation|amending|extension)\s(?:agreement|letter) | side\sletter)\b
                          | (?:notice|letter|agreement)\sof\stermination | termination\s(?:agreement|notice|letter|and\srelease)
                          | (?:re|subject):\s(?:\w+\s){0,2}(?:termination|amendment)\b )
                    | (?!.*\bthis\s(?:[\w-]+\s){0,4}(?:agreement|contract|lease|licen[cs]e|deed|order)\b)
                      .*?\b(?: (?:hereby|we)\s(?:terminate|amend)s? | this\samendment | (?:is|are)\shereby\s(?:amended|terminated)
                             | (?:give|gives|hereby|constitutes|serves\sas)\s(?:\w+\s){0,2}noti\w+\b.{0,300}?\bterminat\w+ )\b )
                  (?(DEFINE)
                    (?P<title> (?-i:(?:(?!(?i:this|the|that|amendment|addendum|termination|to)\b)(?:\p{Lu}[\w&/'’-]*,?|(?<!\bthe\s)(?:and|&|of))\s){0,7}?)(?:agreement|contract)\b
                      | (?:(?-i:\p{Lu}\w+)\s){1,2}amendment\b | amendment\sno\.\s?\d+ )
                    (?P<named> \b(?:certain|the|an?|our|your|their|to|of)\s(?:fully\sexecuted\s)? )
                    (?P<dated> (?:\s(?:no\.|number)\s\S+)? (?:,?\s\([^()]{0,60}\))?
                      (?:,?\s(?:(?:entered\sinto\s|made\s)?(?:by\sand\s)?(?:between|among)|with)\s(?:(?!\b(?:is|shall|this)\b)(?:[^.;]|(?<=\b(?:inc|ltd|corp|co|\w))\.)){0,200}?)?
                      ,?\s(?:(?:which|that)\s(?:is|was)\s)?(?:dated|made|entered\sinto|executed|signed|with\san\seffective\sdate|effective|of(?=\s\d))
                      (?:\s(?:and|effective|by\sthe\sparties|as|of|on|the))*\s ) )
                - |
                  .*?(?&named)(?P<value>(?&title))(?&dated)(?=(?:\w+\s){0,4}\w*[,./-]?\s?\d)
              within: 5000
              keep: first
            - name: original-without-date
              regex:
                - *an-amendment
                - |
                  .*?\b(?:that\scertain|(?:amend|terminate)s?\s(?:the|our)|(?:amendment|addendum|termination)(?:\s(?:no\.?\s?)?\#?\d+)?\s(?:to|of)(?:\sthe)?)
                  \s(?P<value>(?&title))
              within: 5000
              keep: first
              fallback: true

      originalDate:
        type: date
        description: Only in an amendment or a termination, the date by which it names the contract that it changes.
        prose:
          regexRules:
            - name: original-dated
              regex:
                - *an-amendment
                - .*?(?&named)(?&title)(?&dated){value}
              within: 5000
              keep: first
